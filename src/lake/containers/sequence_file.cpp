#include "lake/containers/sequence_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/strings/text.h"
#include "formats/schema/decompress.h"
#include "lake/text/decompressor.h"
#include "lake/text/signatures.h"

namespace dipper::lake {

struct HadoopCodec {
  /// How the class name ends.
  std::string_view ending;
  formats::Compression compression{};
  /// If set, the data is in Hadoop's own blocks, and `compression` does not apply.
  std::unique_ptr<Stream> (*read_blocks)(CompressedFile) = nullptr;
};

namespace {

using formats::ByteReader;
using formats::Malformed;

constexpr auto kHadoopCodecs = std::to_array<HadoopCodec>({
    {".DefaultCodec", formats::Compression::Zlib},
    {".DeflateCodec", formats::Compression::Zlib},
    {".GzipCodec", formats::Compression::Gzip},
    {".BZip2Codec", formats::Compression::Bzip2},
    {".ZStandardCodec", formats::Compression::Zstd},
    {.ending = ".SnappyCodec", .read_blocks = read_hadoop_snappy},
    {.ending = ".Lz4Codec", .read_blocks = read_hadoop_lz4},
});

/// Stands in the place of a record's length, before a sync marker.
constexpr std::string_view kSyncEscape = "\xFF\xFF\xFF\xFF";

/// Hadoop's WritableUtils.readVLong. A first byte below -112 tells the sign and the size of the number that follows.
std::int64_t take_hadoop_vint(ByteReader& in) {
  const auto first = static_cast<std::int8_t>(in.byte());
  if (first >= -112) return first;
  const bool is_negative = first < -120;
  std::uint64_t number = 0;
  for (const char byte : in.take((is_negative ? -120 : -112) - first)) {
    number = (number << 8) | static_cast<std::uint8_t>(byte);
  }
  return static_cast<std::int64_t>(is_negative ? ~number : number);
}

class ViewStream final : public Stream {
 public:
  explicit ViewStream(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = rest_.copy(out.data(), out.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

void expand_hadoop_blocks(const HadoopCodec& codec, std::string_view bytes, Buffer& out) {
  constexpr std::size_t kRoom = std::size_t{64} << 10;
  const std::unique_ptr<Stream> text =
      codec.read_blocks({Window(std::make_unique<ViewStream>(bytes), bytes.size() + 1)});
  out.clear();
  for (std::size_t added = 1; added > 0;) {
    const std::size_t size = out.size();
    if (size > kMaxBlockBytes) throw formats::BadValue("the block is too large");
    out.resize(size + kRoom);
    try {
      added = text->read({out.data() + size, kRoom});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::BadRecord) throw;
      throw Malformed(error.what());
    }
    out.resize(size + added);
  }
}

}  // namespace

SequenceFile::SequenceFile(SyncedFile::Open open, std::string path, SyncRange range)
    : file_(std::move(open), std::move(path), "a SequenceFile", range) {
  read_header();
  has_more_ = file_.start();
}

void SequenceFile::read_header() {
  constexpr std::string_view kMagic = "SEQ";
  constexpr char kVersion = 6;
  const std::string_view start = file_.peek(kSignatureBytes);
  if (kMagic.starts_with(start)) throw file_.cut_short();
  if (!start.starts_with(kMagic) || start[kMagic.size()] > kVersion) {
    throw file_.unreadable(describe_other_format(start), "move it out of the table's folder");
  }
  if (const int version = file_.take(kMagic.size() + 1).back(); version != kVersion) {
    throw file_.unreadable(fmt::format("it has version {}, and Dipper reads version 6", version),
                           "write it again with Hadoop");
  }
  const std::string key_class = take_name();
  check_classes(key_class, take_name());
  const bool is_compressed = file_.take(1)[0] != 0;
  has_blocks_ = file_.take(1)[0] != 0 && is_compressed;
  if (is_compressed) {
    const std::string name = take_name();
    codec_ = std::ranges::find_if(kHadoopCodecs, [&](const HadoopCodec& each) { return name.ends_with(each.ending); });
    if (codec_ == kHadoopCodecs.end()) {
      throw file_.unreadable(fmt::format("Dipper lacks its codec, {}", excerpt(name)),
                             "write it again with zlib, gzip, bzip2, zstd, snappy or lz4");
    }
  }
  // The metadata's keys and values.
  for (std::int64_t names = std::int64_t{2} * take_int(); names > 0; --names) take_name();
}

void SequenceFile::check_classes(std::string_view key, std::string_view value) {
  constexpr std::string_view kConvert = "have Hive or Spark copy its rows to a Parquet table";
  if (key.starts_with("org.apache.hadoop.hive.ql.io.RCFile")) throw file_.unreadable("it is an RCFile", kConvert);
  has_text_values_ = value == "org.apache.hadoop.io.Text";
  if (has_text_values_ || value == "org.apache.hadoop.io.BytesWritable") return;
  throw file_.unreadable(fmt::format("its values are of the class {}, and not text", excerpt(value)), kConvert);
}

std::int32_t SequenceFile::take_int() { return static_cast<std::int32_t>(formats::signed_number(file_.take(4))); }

std::int64_t SequenceFile::take_vint() {
  constexpr std::size_t kLongestNumber = 9;
  const std::string_view bytes = file_.peek(kLongestNumber);
  ByteReader in(bytes);
  try {
    const std::int64_t number = take_hadoop_vint(in);
    file_.take(bytes.size() - in.rest().size());
    return number;
  } catch (const Malformed&) {
    throw file_.cut_short();
  }
}

std::string SequenceFile::take_name() { return std::string(file_.take(take_vint())); }

bool SequenceFile::pass_sync() {
  while (has_more_ && file_.peek(kSyncEscape.size()).starts_with(kSyncEscape)) {
    file_.take(kSyncEscape.size());
    has_more_ = file_.pass_marker();
  }
  offset_ = file_.offset();
  return has_more_ && !file_.at_end();
}

std::optional<Lines::Line> SequenceFile::next() {
  const std::string_view noun = has_blocks_ ? "block" : "record";
  try {
    const std::optional<std::string_view> value = has_blocks_ ? next_in_block() : next_record();
    if (!value) return std::nullopt;
    return Lines::Line{content_of(*value), offset_};
  } catch (const Malformed&) {
    throw file_.unreadable(fmt::format("the {} at byte {} is damaged", noun, offset_));
  } catch (const formats::BadValue&) {
    throw file_.unreadable(fmt::format("the {} at byte {} holds over {} MiB", noun, offset_, kMaxBlockBytes >> 20),
                           "write it again with smaller blocks");
  }
}

std::optional<std::string_view> SequenceFile::next_record() {
  if (!pass_sync()) return std::nullopt;
  const std::int32_t length = take_int();
  const std::int32_t key_length = take_int();
  if (key_length < 0 || key_length > length) throw Malformed("the key is longer than its record");
  const std::string_view value = file_.take(length).substr(key_length);
  return codec_ != nullptr ? expand(value, values_buffer_) : value;
}

std::optional<std::string_view> SequenceFile::next_in_block() {
  while (records_left_ == 0) {
    if (!lengths_.done() || !values_.done()) throw Malformed("the block has more values than it says");
    if (!pass_sync()) return std::nullopt;
    records_left_ = take_vint();
    if (records_left_ < 0) throw Malformed("the block's count is negative");
    // The keys' lengths, and the keys.
    file_.take(take_vint());
    file_.take(take_vint());
    lengths_ = ByteReader(expand(file_.take(take_vint()), lengths_buffer_));
    values_ = ByteReader(expand(file_.take(take_vint()), values_buffer_));
  }
  --records_left_;
  return values_.take(take_hadoop_vint(lengths_));
}

std::string_view SequenceFile::expand(std::string_view bytes, Buffer& out) const {
  if (codec_->read_blocks == nullptr) return formats::decompress(codec_->compression, bytes, out, kMaxBlockBytes);
  expand_hadoop_blocks(*codec_, bytes, out);
  return out.view();
}

std::string_view SequenceFile::content_of(std::string_view value) const {
  ByteReader in(value);
  const Int128 length = has_text_values_ ? take_hadoop_vint(in) : formats::signed_number(in.take(4));
  if (length != std::ssize(in.rest())) throw Malformed("the value's length is wrong");
  return in.rest();
}

}  // namespace dipper::lake

#include "lake/containers/avro_file.h"

#include <fmt/format.h>

#include <utility>

#include "common/strings/text.h"
#include "formats/avro/wire.h"
#include "lake/text/signatures.h"

namespace dipper::lake {

namespace avro = formats::avro;

AvroFile::AvroFile(SyncedFile::Open open, std::string path, SyncRange range)
    : file_(std::move(open), std::move(path), "Avro", range) {
  read_header();
  if (header_.schema.empty()) throw file_.unreadable("its header has no schema");
  if (!avro::is_known_codec(header_.codec)) {
    throw file_.unreadable(fmt::format("Dipper lacks its codec, {}", excerpt(header_.codec)),
                           "write it again with deflate, snappy, zstandard or bzip2");
  }
  has_more_ = file_.start();
}

void AvroFile::read_header() {
  constexpr std::size_t kMaxHeaderBytes = std::size_t{32} << 20;
  const std::string_view start = file_.peek(kSignatureBytes);
  if (!start.starts_with(avro::kContainerMagic)) {
    if (avro::kContainerMagic.starts_with(start)) throw file_.cut_short();
    throw file_.unreadable(describe_other_format(start), "move it out of the table's folder");
  }
  // Only parsing tells the header's size.
  for (std::size_t wanted = kSignatureBytes; header_bytes_.empty();) {
    const std::string_view bytes = file_.peek(wanted);
    try {
      formats::ByteReader in(bytes);
      avro::take_header(in);
      header_bytes_ = bytes.substr(0, bytes.size() - in.rest().size());
    } catch (const formats::Malformed&) {
      if (bytes.size() < wanted) throw file_.unreadable("its header is cut short or damaged");
      if (wanted > kMaxHeaderBytes) {
        throw file_.unreadable(fmt::format("its header is damaged, or has over {} MiB", kMaxHeaderBytes >> 20));
      }
      wanted = bytes.size() + 1;
    }
  }
  formats::ByteReader in(header_bytes_);
  header_ = avro::take_header(in);
  file_.take(header_bytes_.size() - avro::kSyncBytes);
}

std::int64_t AvroFile::take_number() {
  constexpr std::size_t kLongestNumber = 10;
  const std::string_view bytes = file_.peek(kLongestNumber);
  formats::ByteReader in(bytes);
  try {
    const std::int64_t number = avro::take_long(in);
    file_.take(bytes.size() - in.rest().size());
    return number;
  } catch (const formats::Malformed&) {
    throw file_.cut_short();
  }
}

std::optional<AvroFile::Block> AvroFile::next() {
  // Datums of some schemas take no bytes, so only this bounds a block's rows.
  constexpr std::int64_t kMostEmptyDatums = 1 << 24;
  if (!has_more_ || file_.at_end()) return std::nullopt;
  Block block{.offset = file_.offset()};
  block.count = take_number();
  const std::string_view stored = file_.take(take_number());
  has_more_ = file_.pass_marker();
  try {
    block.datums = avro::open_block(header_.codec, stored, scratch_, kMaxBlockBytes);
  } catch (const formats::Malformed&) {
    throw unreadable(fmt::format("the block at byte {} has damaged {} data", block.offset, header_.codec));
  } catch (const formats::BadValue&) {
    throw file_.unreadable(fmt::format("the block at byte {} holds over {} MiB", block.offset, kMaxBlockBytes >> 20),
                           "write it again with smaller blocks");
  }
  if (block.count < 0 || block.count > std::ssize(block.datums) + kMostEmptyDatums) {
    throw unreadable(fmt::format("the block at byte {} cannot hold {} records", block.offset, block.count));
  }
  return block;
}

}  // namespace dipper::lake

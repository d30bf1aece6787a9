#include "lake/lines.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/strings/text.h"
#include "common/strings/utf8.h"

namespace dipper::lake {
namespace {

constexpr std::size_t kMaxLineBytes = std::size_t{64} << 20;

/// How a file that is not text begins, and what it is.
constexpr auto kSignatures = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"PAR1\x15", "is Parquet: declare the table STORED AS PARQUET"},
    {"ORC\n\x06", "is ORC: convert it to Parquet"},
    {"\x1F\x8B\x08", "is compressed: end its name with .gz"},
    {"BZh91AY", "is compressed with bzip2: use gzip"},
    {"\x28\xB5\x2F\xFD", "is compressed with zstd: use gzip"},
    {"PK\x03\x04", "is a ZIP archive or a spreadsheet: save it as text"},
    {"\xFF\xFE", "is UTF-16: save it as UTF-8"},
    {"\xFE\xFF", "is UTF-16: save it as UTF-8"},
});

std::size_t block_bytes(const storage::Reader& file) { return std::size_t{file.is_remote() ? 4096U : 256U} << 10; }

Error unreadable(const std::string& path, std::string_view problem) {
  return {ErrorCode::BadRecord, fmt::format("the text file {} {}", utf8::repair(path), problem)};
}

}  // namespace

/// Takes gzip, with any number of members, and zlib.
class Lines::Inflater {
 public:
  Inflater() {
    if (inflateInit2(&stream_, MAX_WBITS + 32) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  /// Returns how many bytes it wrote, which is less than fit only at the end.
  std::size_t read(const storage::Reader& file, const std::string& path, std::span<char> out) {
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        input_.resize(std::min<std::uint64_t>(file.stamp().size - offset_, block_bytes(file)));
        file.read(std::exchange(offset_, offset_ + input_.size()), input_);
        stream_.next_in = unsigned_data(input_);
        stream_.avail_in = input_.size();
      }
      if (stream_.avail_in == 0 && between_members_) break;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) {
        throw unreadable(path, status == Z_BUF_ERROR ? "is cut short" : "is not valid gzip");
      }
      between_members_ = status == Z_STREAM_END;
      if (between_members_) inflateReset(&stream_);
    }
    return out.size() - stream_.avail_out;
  }

 private:
  z_stream stream_{};
  std::string input_;
  std::uint64_t offset_ = 0;
  bool between_members_ = false;
};

Lines::Lines(std::unique_ptr<storage::Reader> file, std::string path, std::uint64_t offset)
    : file_(std::move(file)),
      path_(std::move(path)),
      inflater_(is_compressed(path_) ? std::make_unique<Inflater>() : nullptr),
      base_(offset == 0 ? 0 : offset - 1) {
  read_more();
  if (offset == 0) check_start();
  // The line that holds the byte before belongs to an earlier reader.
  if (offset > 0) next();
}

Lines::~Lines() = default;

bool Lines::is_compressed(std::string_view path) {
  const std::string ending = lower(path.substr(std::min(path.rfind('.'), path.size())));
  return ending == ".gz" || ending == ".deflate";
}

void Lines::check_start() {
  for (const auto& [signature, problem] : kSignatures) {
    if (buffer_.view().starts_with(signature)) throw unreadable(path_, problem);
  }
  if (path_.ends_with(".snappy") || path_.ends_with(".lz4") || path_.ends_with(".lzo")) {
    throw unreadable(path_, "has a compression that is not supported: use gzip");
  }
  if (buffer_.view().starts_with(kByteOrderMark)) taken_ = kByteOrderMark.size();
}

std::optional<Lines::Line> Lines::next() {
  for (bool has_more = true;; has_more = read_more()) {
    const std::string_view bytes = buffer_.view();
    searched_ = std::min(bytes.find('\n', std::max(searched_, taken_)), bytes.size());
    const std::size_t end = std::min(bytes.substr(0, searched_).find('\r', taken_), searched_);
    if (end - taken_ > kMaxLineBytes) {
      throw unreadable(path_, fmt::format("has a line of over {} MiB", kMaxLineBytes >> 20));
    }
    // An LF may still follow a CR that is the last byte.
    if (has_more && end + 1 >= bytes.size()) continue;
    if (taken_ == bytes.size()) return std::nullopt;
    const bool follows_mark = base_ == 0 && taken_ == kByteOrderMark.size() && bytes.starts_with(kByteOrderMark);
    const Line line{bytes.substr(taken_, end - taken_), follows_mark ? 0 : base_ + taken_};
    taken_ = std::min(end + (bytes.substr(end).starts_with("\r\n") ? 2 : 1), bytes.size());
    return line;
  }
}

bool Lines::read_more() {
  const std::size_t kept = buffer_.size() - taken_;
  if (taken_ > 0) std::copy_n(buffer_.data() + taken_, kept, buffer_.data());
  searched_ -= std::min(searched_, taken_);
  base_ += std::exchange(taken_, 0);
  // A long line doubles the buffer, so that searching it again stays linear.
  const std::size_t wanted = std::max(block_bytes(*file_), kept);
  const std::uint64_t left = file_->stamp().size - std::min(file_->stamp().size, base_ + kept);
  buffer_.resize(kept + (inflater_ ? wanted : std::min<std::uint64_t>(wanted, left)));
  const std::span room(buffer_.data() + kept, buffer_.size() - kept);
  inflater_ ? buffer_.resize(kept + inflater_->read(*file_, path_, room)) : file_->read(base_ + kept, room);
  return buffer_.size() > kept;
}

}  // namespace dipper::lake

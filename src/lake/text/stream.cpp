#include "lake/text/stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/strings/utf8.h"

namespace dipper::lake {
namespace {

class FileStream final : public Stream {
 public:
  FileStream(std::unique_ptr<storage::Reader> file, std::uint64_t offset)
      : file_(std::move(file)), size_(file_->stamp().size), offset_(std::min(offset, size_)) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = std::min<std::uint64_t>(out.size(), size_ - offset_);
    if (count > 0) file_->read(std::exchange(offset_, offset_ + count), out.first(count));
    return count;
  }

 private:
  std::unique_ptr<storage::Reader> file_;
  std::uint64_t size_;
  std::uint64_t offset_;
};

}  // namespace

std::unique_ptr<Stream> stream_of(std::unique_ptr<storage::Reader> file, std::uint64_t offset) {
  return std::make_unique<FileStream>(std::move(file), offset);
}

std::size_t block_bytes(const storage::Reader& file) {
  constexpr std::size_t kRemoteBlockBytes = std::size_t{4} << 20;
  return file.is_remote() ? kRemoteBlockBytes : kLocalBlockBytes;
}

Window::Window(std::unique_ptr<Stream> stream, std::size_t block, std::uint64_t offset)
    : stream_(std::move(stream)), block_(block), base_(offset) {}

void Window::read_more(std::size_t count) {
  std::size_t size = buffer_.size() - taken_;
  if (taken_ > 0) std::copy_n(buffer_.data() + taken_, size, buffer_.data());
  base_ += std::exchange(taken_, 0);
  buffer_.resize(size);
  // The window at least doubles, so that moving it and searching it again stay linear.
  buffer_.resize(std::max(count, size + std::max(block_, size)));
  while (size < buffer_.size() && !has_rest_) {
    const std::size_t added = stream_->read({buffer_.data() + size, buffer_.size() - size});
    size += added;
    has_rest_ = added == 0;
  }
  buffer_.resize(size);
}

Error unreadable_text(const std::string& path, std::string_view problem, Hint hint) {
  return {ErrorCode::BadRecord, fmt::format("the text file {} {}", utf8::repair(path), problem), std::move(hint)};
}

}  // namespace dipper::lake

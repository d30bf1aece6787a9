#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "common/buffer.h"
#include "common/error.h"
#include "storage/storage.h"

namespace dipper::lake {

/// Bytes that are read once, from first to last. Calls throw Error. Not thread-safe.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// Fills the start of `out`, which must not be empty. Returns the count of bytes, which is 0 only at the end.
  virtual std::size_t read(std::span<char> out) = 0;
};

/// A file's bytes from `offset` on.
std::unique_ptr<Stream> stream_of(std::unique_ptr<storage::Reader> file, std::uint64_t offset);

/// How many bytes to read from the file at a time, for a reader that goes through all of it.
std::size_t block_bytes(const storage::Reader& file);
inline constexpr std::size_t kLocalBlockBytes = std::size_t{256} << 10;

/// The bytes of a stream that have been read but not yet used. kReadPadding readable bytes follow every view of them,
/// and a view is valid until the next `peek`. Not thread-safe.
class Window {
 public:
  /// Reads at least `block` bytes at a time. `offset` is that of the stream's first byte.
  Window(std::unique_ptr<Stream> stream, std::size_t block, std::uint64_t offset = 0);

  [[nodiscard]] std::string_view bytes() const { return {buffer_.view().data() + taken_, buffer_.size() - taken_}; }
  /// As `bytes`, but there are fewer than `count` only at the end of the stream.
  std::string_view peek(std::size_t count) {
    if (buffer_.size() - taken_ < count && !has_rest_) read_more(count);
    return bytes();
  }
  /// Whether `bytes` is known to reach the end of the stream.
  [[nodiscard]] bool has_rest() const { return has_rest_; }

  /// The offset of the first of `bytes`.
  [[nodiscard]] std::uint64_t offset() const { return base_ + taken_; }
  void skip(std::size_t count) { taken_ += count; }
  /// Goes back to an offset that was passed since the last `peek`.
  void go_back(std::uint64_t offset) { taken_ = offset - base_; }

 private:
  void read_more(std::size_t count);

  std::unique_ptr<Stream> stream_;
  std::size_t block_;
  Buffer buffer_;
  /// `base_` is the offset of the buffer's first byte, and `taken_` counts the buffer's bytes that were skipped.
  std::uint64_t base_;
  std::size_t taken_ = 0;
  bool has_rest_ = false;
};

/// The error for a text file that cannot be read at all. `problem` continues the sentence that names the file.
Error unreadable_text(const std::string& path, std::string_view problem, Hint hint = {});

}  // namespace dipper::lake

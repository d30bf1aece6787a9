#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>

namespace dipper {

/// How many readable bytes follow every Buffer, so that vector code may read past the end of its input.
inline constexpr std::size_t kReadPadding = 64;

/// Reusable bytes that are never zeroed and keep their capacity.
class Buffer {
 public:
  /// Keeps the bytes below the smaller of the old and new sizes. Invalidates views if the buffer grows.
  void resize(std::size_t size) {
    if (size > capacity_ || !bytes_) {
      capacity_ = std::max(size, capacity_ + (capacity_ / 2));
      auto grown = std::make_unique_for_overwrite<Bytes>(capacity_ + kReadPadding);
      std::copy_n(bytes_.get(), size_, grown.get());
      bytes_ = std::move(grown);
    }
    size_ = size;
  }

  void assign(std::string_view bytes) {
    size_ = 0;
    append(bytes);
  }

  void append(std::string_view bytes) {
    const std::size_t end = size_;
    resize(end + bytes.size());
    std::ranges::copy(bytes, data() + end);
  }

  void clear() { size_ = 0; }
  [[nodiscard]] char* data() { return bytes_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::string_view view() const { return {bytes_.get(), size_}; }

 private:
  using Bytes = char[];  // NOLINT(modernize-avoid-c-arrays): a vector would zero them.

  std::unique_ptr<Bytes> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace dipper

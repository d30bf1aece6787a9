#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/types/decimal_text.h"

namespace dipper::formats {

/// Bytes that grow at their end, and allocate nothing while they are few. kReadPadding readable bytes follow them.
class Printout {
 public:
  /// The end, after which `bytes` and kReadPadding more may be written. `advance_to` then keeps some.
  char* room(std::size_t bytes) {
    bytes_.reserve(size() + bytes + kReadPadding);
    return bytes_.data() + size();
  }
  void advance_to(const char* end) { bytes_.resize(end - bytes_.data()); }

  /// Appends a value by a function such as `write_double`.
  template <typename Write, typename Scalar>
  void write(Write writer, const Scalar& value) {
    advance_to(writer(room(kScalarRoom), value));
  }
  Printout& operator+=(std::string_view text) {
    char* const end = room(text.size());
    advance_to(end + text.copy(end, text.size()));
    return *this;
  }
  Printout& operator+=(char byte) { return *this += std::string_view(&byte, 1); }
  void repeat(char byte, std::size_t count) { advance_to(std::fill_n(room(count), count, byte)); }

  void truncate(std::size_t size) { bytes_.resize(size); }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::size_t capacity() const { return bytes_.capacity(); }
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size()}; }

 private:
  static constexpr std::size_t kInlineBytes = 512;

  /// The standard allocator charges the job's account.
  fmt::basic_memory_buffer<char, kInlineBytes, std::allocator<char>> bytes_;
};

/// Byte strings that lie one after another, such as a column's values or a result's lines.
class PrintedCells {
 public:
  /// Where the next cell is printed, before `end_cell`.
  Printout& out() { return bytes_; }
  void end_cell() { bounds_.push_back(bytes_.size()); }
  /// Drops every cell, and prepares for `count` new ones.
  void restart(std::size_t count) {
    bytes_.truncate(0);
    bounds_.reserve(count + 1);
    bounds_.assign(1, 0);
  }

  [[nodiscard]] std::size_t size() const { return bounds_.size() - 1; }
  [[nodiscard]] std::string_view operator[](std::size_t index) const { return joined(index, 1); }
  [[nodiscard]] std::string_view joined() const { return bytes_.view(); }
  [[nodiscard]] std::string_view joined(std::size_t first, std::size_t count) const {
    return {bytes_.view().data() + bounds_[first], bounds_[first + count] - bounds_[first]};
  }
  [[nodiscard]] std::size_t allocated_bytes() const {
    return bytes_.capacity() + (bounds_.capacity() * sizeof(std::size_t));
  }

 private:
  Printout bytes_;
  std::vector<std::size_t> bounds_{0};
};

/// Copies bytes that lie in a Printout to the room of another, and returns their end. A short text takes no branch.
inline char* copy_padded(char* out, std::string_view text) {
  constexpr std::size_t kStep = 32;
  static_assert(kStep <= kReadPadding);
  std::size_t at = 0;
  do {
    std::memcpy(out + at, text.data() + at, kStep);
    at += kStep;
  } while (at < text.size());
  return out + text.size();
}

}  // namespace dipper::formats

#pragma once

#include <cstddef>
#include <string>

namespace dipper::engine {

/// The most bytes that a function may put in one value.
inline constexpr std::size_t kMaxValueBytes = std::size_t{256} << 20;

/// While it lives, the thread computes values that no row may need, so they must stay small.
class Speculation {
 public:
  static constexpr std::size_t kMaxBytes = 4096;

  Speculation();
  Speculation(const Speculation&) = delete;
  Speculation& operator=(const Speculation&) = delete;
  ~Speculation();
};

/// kMaxValueBytes, or less during a Speculation.
std::size_t max_value_bytes();

namespace detail {
void check_large_value(std::size_t size, std::size_t count);
}

/// Throws LimitExceeded if `count` pieces of `size` bytes are too long for one value.
inline void check_value_size(std::size_t size, std::size_t count = 1) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(size, count, &bytes) || bytes > Speculation::kMaxBytes) {
    detail::check_large_value(size, count);
  }
}

/// Reusable memory for a result whose size is known before it is written. Each call invalidates the earlier bytes.
class Room {
 public:
  /// Throws LimitExceeded.
  char* take(std::size_t size) {
    check_value_size(size);
    return take_unchecked(size);
  }
  /// For a size that the arguments' own sizes bound.
  char* take_unchecked(std::size_t size) {
    if (size > bytes_.size()) bytes_.resize(size);
    return bytes_.data();
  }

 private:
  std::string bytes_;
};

}  // namespace dipper::engine

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace dipper::formats {

/// A set of bytes that vector code can test with one table look-up. It ignores a byte's highest bit.
struct ByteSet {
  constexpr ByteSet() = default;
  constexpr explicit ByteSet(std::string_view bytes) {
    for (const char byte : bytes) add(byte);
  }
  static constexpr ByteSet all() {
    ByteSet set;
    set.rows.fill(UINT8_MAX);
    return set;
  }

  constexpr void add(std::uint8_t byte) { rows.at(byte % 16) |= 1U << (byte / 16 % 8); }

  /// For each value of the low four bits, a bit for each value of the next three.
  alignas(16) std::array<std::uint8_t, 16> rows{};
};

}  // namespace dipper::formats

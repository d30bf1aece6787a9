#pragma once

#include <array>
#include <cstdint>
#include <cstring>

/// Writes the fields of dates and times with leading zeros. A number must fit its digits. Each function returns the
/// end of what it wrote.
namespace dipper::formats {

inline char* write_pair(char* out, std::uint32_t number) {
  static constexpr auto kPairs = [] {
    std::array<std::array<char, 2>, 100> pairs{};
    for (std::size_t at = 0; at < pairs.size(); ++at) {
      pairs.at(at) = {static_cast<char>('0' + (at / 10)), static_cast<char>('0' + (at % 10))};
    }
    return pairs;
  }();
  std::memcpy(out, kPairs[number].data(), 2);
  return out + 2;
}

inline char* write_two_pairs(char* out, std::uint32_t number) {
  return write_pair(write_pair(out, number / 100), number % 100);
}

inline char* write_three_pairs(char* out, std::uint32_t number) {
  return write_two_pairs(write_pair(out, number / 10'000), number % 10'000);
}

}  // namespace dipper::formats

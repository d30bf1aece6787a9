#include "common/types/decimal_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace dipper {
namespace {

using UInt128 = unsigned __int128;

/// Divides in 128 bits at most once.
char* write_magnitude(char* out, UInt128 number) {
  constexpr std::size_t kLowDigits = 19;
  constexpr std::uint64_t kLowLimit = 10'000'000'000'000'000'000U;
  if (number <= UINT64_MAX) return std::to_chars(out, out + kLowDigits + 1, static_cast<std::uint64_t>(number)).ptr;
  const auto high = static_cast<std::uint64_t>(number / kLowLimit);
  auto low = static_cast<std::uint64_t>(number - (UInt128{high} * kLowLimit));
  out = std::to_chars(out, out + kLowDigits + 1, high).ptr;
  for (std::size_t place = kLowDigits; place-- > 0; low /= 10) out[place] = static_cast<char>('0' + (low % 10));
  return out + kLowDigits;
}

}  // namespace

char* write_decimal(char* out, const Decimal& number) {
  // Each part is copied at the most that it can be, since a copy of a fixed size has no branch.
  constexpr std::size_t kMostDigits = 40;
  std::array<char, 3 * kMostDigits> digits;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  char* const after_zeros = std::fill_n(digits.data(), kMostDigits, '0');
  const auto bits = static_cast<UInt128>(number.unscaled);
  const char* const point = write_magnitude(after_zeros, number.unscaled < 0 ? -bits : bits) - number.scale;
  const char* const first = std::min<const char*>(after_zeros, point - 1);
  *out = '-';
  out += number.unscaled < 0 ? 1 : 0;
  std::memcpy(out, first, kMostDigits);
  out += point - first;
  if (number.scale == 0) return out;
  *out++ = '.';
  std::memcpy(out, point, kMostDigits);
  return out + number.scale;
}

}  // namespace dipper

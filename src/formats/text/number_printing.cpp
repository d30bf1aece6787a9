#include "formats/text/number_printing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>

namespace dipper::formats {
namespace {

/// The number `significand` times 10 to the exponent. The significand does not end in zero.
struct Digits {
  std::uint64_t significand = 0;
  int exponent = 0;
};

/// Java 17 prints a whole number below 2^63 from its exact digits, dropping only those that are pure noise.
/// So it sometimes prints more than the shortest form that reads back.
template <typename Real>
Digits whole_digits(Real number) {
  const int spare_bits = std::ilogb(number) - std::numeric_limits<Real>::digits - 1;
  const int dropped = spare_bits > 1 ? static_cast<int>(spare_bits * std::log10(2.0)) : 0;
  const auto unit = static_cast<std::uint64_t>(power_of_ten(dropped));
  Digits digits{(static_cast<std::uint64_t>(number) + (unit / 2)) / unit, dropped};
  for (; digits.significand % 10 == 0; digits.significand /= 10) ++digits.exponent;
  return digits;
}

template <typename Real>
Digits shortest_digits(Real number) {
  // Java never prints fewer than two digits, which shows only in the smallest number.
  if (number == std::numeric_limits<Real>::denorm_min()) {
    return std::is_same_v<Real, float> ? Digits{14, -46} : Digits{49, -325};
  }
  const auto [significand, exponent] = fmt::detail::dragonbox::to_decimal(number);
  return {significand, exponent};
}

char* write_word(char* out, std::string_view word) { return out + word.copy(out, word.size()); }

/// Each part is copied at the most that it can be, since a copy of a fixed size has no branch.
char* write_digits(char* out, Digits number) {
  constexpr std::size_t kMost = 24;
  std::array<char, 3 * kMost> padded;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  padded.fill('0');
  char* const first = padded.data() + kMost;
  const char* const last = std::to_chars(first, first + kMost, number.significand).ptr;
  const int exponent = number.exponent + static_cast<int>(last - first) - 1;
  const bool is_scientific = exponent < -3 || exponent >= 7;
  const char* const point = first + (is_scientific ? 1 : exponent + 1);
  const char* const whole = std::min<const char*>(first, point - 1);
  std::memcpy(out, whole, sizeof(std::uint64_t));
  out += point - whole;
  *out++ = '.';
  std::memcpy(out, point, kMost);
  out += std::max<std::ptrdiff_t>(last - point, 1);
  if (!is_scientific) return out;
  *out++ = 'E';
  return std::to_chars(out, out + kMost, exponent).ptr;
}

template <typename Real>
char* write_real(char* out, Real number) {
  if (std::isnan(number)) return write_word(out, "NaN");
  *out = '-';
  out += std::signbit(number) ? 1 : 0;
  number = std::abs(number);
  if (std::isinf(number)) return write_word(out, "Infinity");
  const bool is_whole = number < 0x1p63 && number == static_cast<Real>(static_cast<std::int64_t>(number));
  if (is_whole && number < 1e7) return write_word(write_integer(out, static_cast<std::int64_t>(number)), ".0");
  return write_digits(out, is_whole ? whole_digits(number) : shortest_digits(number));
}

}  // namespace

char* write_double(char* out, double number) { return write_real(out, number); }
char* write_float(char* out, float number) { return write_real(out, number); }

}  // namespace dipper::formats

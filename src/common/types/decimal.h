#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dipper {

using Int128 = __int128;

enum class Rounding : std::uint8_t { HalfUp, HalfEven, Down, Floor, Ceiling };

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, 39> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// 10 to a power from 0 to 38.
constexpr Int128 power_of_ten(int exponent) { return kPowersOfTen.at(exponent); }
constexpr Int128 magnitude(Int128 number) { return number < 0 ? -number : number; }

/// Rounds towards zero. A division in 64 bits takes a third of the time.
constexpr Int128 quotient_of(Int128 dividend, Int128 divisor) {
  const bool is_narrow = (magnitude(dividend) | magnitude(divisor)) <= INT64_MAX;
  return is_narrow ? static_cast<std::int64_t>(dividend) / static_cast<std::int64_t>(divisor) : dividend / divisor;
}

/// `number` without its last `digits` digits.
constexpr Int128 drop_digits(Int128 number, int digits, Rounding rounding) {
  const bool drops_all = digits >= std::ssize(kPowersOfTen);
  const Int128 divisor = drops_all ? kPowersOfTen.back() : power_of_ten(digits);
  const Int128 quotient = quotient_of(number, divisor);
  const Int128 rest = number - (quotient * divisor);
  // A comparison in 128 bits would be a branch, which the processor guesses wrong for every other number.
  const auto is_negative = [](Int128 of) { return static_cast<std::int64_t>(-(of >> 127)); };
  if (rounding == Rounding::Floor) return quotient - is_negative(rest);
  if (rounding == Rounding::Ceiling) return quotient + is_negative(-rest);
  if (rounding == Rounding::Down || drops_all || digits == 0) return quotient;
  const Int128 most_kept = (divisor >> 1) - (rounding == Rounding::HalfEven ? quotient & 1 : 1);
  return quotient + (is_negative(most_kept - rest) - is_negative(most_kept + rest));
}

/// The number `unscaled` / 10^`scale`, with at most 38 digits and a scale from 0 to 38.
struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;

  /// Reads plain or exponent notation, rounding half up to the digits that fit, or to `max_scale` if that is fewer.
  /// Empty for other text, and for more than 38 digits before the point.
  static std::optional<Decimal> parse(std::string_view text, int max_scale = 38);
  /// The shortest decimal that reads back as `number`, which is how Java converts.
  static std::optional<Decimal> from_double(double number, int max_scale = 38);
  static std::optional<Decimal> from_float(float number, int max_scale = 38);

  /// The digits of this number in a DECIMAL(precision, to_scale). Empty if it does not fit.
  [[nodiscard]] std::optional<Int128> fit(int precision, int to_scale, Rounding rounding = Rounding::HalfUp) const;
  /// Keeps `places` digits after the point, or zeroes digits before it if `places` is negative. Empty on overflow.
  [[nodiscard]] std::optional<Decimal> round(int places, Rounding rounding) const;
  /// The same number without trailing zeros in the fraction.
  [[nodiscard]] Decimal trimmed() const;
  /// The precision of the narrowest DECIMAL with this scale that holds the number.
  [[nodiscard]] int precision() const;

  [[nodiscard]] double to_double() const;
  /// Plain notation with exactly `scale` digits after the point.
  [[nodiscard]] std::string to_string() const;
};

inline std::optional<Int128> Decimal::fit(int precision, int to_scale, Rounding rounding) const {
  Int128 digits = unscaled;
  if (to_scale < scale) {
    digits = drop_digits(unscaled, scale - to_scale, rounding);
  } else if (__builtin_mul_overflow(unscaled, power_of_ten(to_scale - scale), &digits)) {
    return std::nullopt;
  }
  return magnitude(digits) < power_of_ten(precision) ? std::optional(digits) : std::nullopt;
}

inline std::optional<Decimal> Decimal::round(int places, Rounding rounding) const {
  if (places >= scale) return *this;
  constexpr int kDigits = kPowersOfTen.size() - 1;
  places = std::max(places, -kDigits - 1);
  const Int128 digits = drop_digits(unscaled, scale - places, rounding);
  if (places >= 0 || digits == 0) return Decimal{digits, std::max(places, 0)};
  if (-places >= kDigits || magnitude(digits) >= power_of_ten(kDigits + places)) return std::nullopt;
  return Decimal{digits * power_of_ten(-places), 0};
}

}  // namespace dipper

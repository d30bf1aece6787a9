#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dipper {

using Int128 = __int128;

enum class Rounding : std::uint8_t { HalfUp, HalfEven, Down, Floor, Ceiling };

/// 10 to a power from 0 to 38.
Int128 power_of_ten(int exponent);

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

}  // namespace dipper

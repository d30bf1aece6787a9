#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "common/types/decimal.h"

namespace dipper {

/// Those that a double holds exactly.
inline constexpr auto kRealPowersOfTen =
    std::to_array({1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                   1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22});

/// The digits of the shortest decimal for `number`, rounded to `places` half up, half to even or down, but found
/// without printing it. Empty unless the places are 0 to 22 and the result has at most 14 digits.
///
/// Each boundary between two results then has at most 15 digits, so it is the shortest decimal for the double nearest
/// to it, which one division gives. Comparing with that double is therefore the same as comparing the decimals.
inline std::optional<std::int64_t> rounded_digits(double number, int places, Rounding rounding) {
  if (places < 0 || places >= std::ssize(kRealPowersOfTen)) return std::nullopt;
  const double unit = kRealPowersOfTen[places];
  const double size = std::abs(number);
  if (!(size * unit < 1e14)) return std::nullopt;
  auto digits = static_cast<std::int64_t>(size * unit);
  const auto boundary = [&](double step) { return (static_cast<double>(digits) + step) / unit; };
  if (rounding == Rounding::Down) {
    digits += static_cast<int>(size >= boundary(1)) - static_cast<int>(size < boundary(0));
  } else {
    const bool half_goes_up = rounding == Rounding::HalfUp || digits % 2 != 0;
    digits += static_cast<int>(half_goes_up ? size >= boundary(0.5) : size > boundary(0.5));
  }
  return number < 0 ? -digits : digits;
}

}  // namespace dipper

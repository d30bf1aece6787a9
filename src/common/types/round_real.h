#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "common/types/decimal.h"

namespace dipper {

/// Those that a double holds exactly.
inline constexpr auto kRealPowersOfTen =
    std::to_array({1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                   1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22});

/// The digits of the shortest decimal for `number`, rounded to `places` half up, half to even or down, but found
/// without printing it. Empty if the places are negative or too many, or the result has over 14 digits, or over 5 for a
/// float.
///
/// Each boundary between two results then has so few digits that it is the shortest decimal for the nearest Real, which
/// one division gives. Comparing with that Real is therefore the same as comparing the decimals.
template <typename Real>
std::optional<std::int64_t> rounded_digits(Real number, int places, Rounding rounding) {
  constexpr int kMostPlaces = std::is_same_v<Real, float> ? 10 : 22;
  if (places < 0 || places > kMostPlaces) return std::nullopt;
  const double unit = kRealPowersOfTen[places];
  const Real size = std::abs(number);
  if (!(size * unit < kRealPowersOfTen[std::numeric_limits<Real>::digits10 - 1])) return std::nullopt;
  auto digits = static_cast<std::int64_t>(size * unit);
  const auto boundary = [&](double step) { return static_cast<Real>((static_cast<double>(digits) + step) / unit); };
  if (rounding == Rounding::Down) {
    digits += static_cast<int>(size >= boundary(1)) - static_cast<int>(size < boundary(0));
  } else {
    const bool half_goes_up = rounding == Rounding::HalfUp || digits % 2 != 0;
    digits += static_cast<int>(half_goes_up ? size >= boundary(0.5) : size > boundary(0.5));
  }
  return number < 0 ? -digits : digits;
}

}  // namespace dipper

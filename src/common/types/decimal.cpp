#include "common/types/decimal.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/types/round_real.h"
#include "common/types/type.h"

namespace dipper {
namespace {

constexpr auto kPowers = [] {
  std::array<Int128, kMaxPrecision + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

Int128 magnitude(Int128 number) { return number < 0 ? -number : number; }

/// `number` without its last `digits` digits.
Int128 drop_digits(Int128 number, int digits, Rounding rounding) {
  const bool drops_all = digits > kMaxPrecision;
  const Int128 divisor = power_of_ten(std::min(digits, kMaxPrecision));
  const Int128 quotient = number / divisor;
  const Int128 rest = magnitude(number - (quotient * divisor));
  if (rest == 0) return quotient;
  const Int128 away = quotient + (number < 0 ? -1 : 1);
  switch (rounding) {
    case Rounding::HalfUp:
      return !drops_all && rest >= divisor / 2 ? away : quotient;
    case Rounding::HalfEven:
      return !drops_all && (rest > divisor / 2 || (rest == divisor / 2 && quotient % 2 != 0)) ? away : quotient;
    case Rounding::Floor:
      return std::min(quotient, away);
    case Rounding::Ceiling:
      return std::max(quotient, away);
    case Rounding::Down:
      break;
  }
  return quotient;
}

bool take_minus(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, [](char c) { return is_digit(c); }));
  text.remove_prefix(digits.size());
  return digits;
}

template <typename Real>
std::optional<Decimal> shortest_decimal(Real number, int max_scale) {
  std::array<char, 32> text{};
  return Decimal::parse({text.data(), fmt::format_to(text.data(), FMT_COMPILE("{}"), number)}, max_scale);
}

std::optional<std::int64_t> parse_exponent(std::string_view text) {
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  text.remove_prefix(1);
  const bool negative = take_minus(text);
  const auto exponent = parse_number<std::uint32_t>(text);
  if (!exponent) return std::nullopt;
  return negative ? -std::int64_t{*exponent} : std::int64_t{*exponent};
}

}  // namespace

Int128 power_of_ten(int exponent) { return kPowers.at(exponent); }

std::optional<Decimal> Decimal::parse(std::string_view text, int max_scale) {
  const bool negative = take_minus(text);
  const std::string_view before = take_digits(text);
  const std::string_view after = text.starts_with('.') ? take_digits(text = text.substr(1)) : "";
  const auto exponent = text.empty() ? 0 : parse_exponent(text);
  const std::int64_t count = std::ssize(before) + std::ssize(after);
  if (!exponent || count == 0) return std::nullopt;
  const auto written = [&](std::size_t i) { return (i < before.size() ? before[i] : after[i - before.size()]) - '0'; };

  std::int64_t zeros = 0;
  while (zeros < count && written(zeros) == 0) ++zeros;
  if (zeros == count) return Decimal{};
  const std::int64_t whole = std::ssize(before) - zeros + *exponent;
  if (whole > kMaxPrecision) return std::nullopt;

  const std::int64_t room = std::min<std::int64_t>(max_scale, kMaxPrecision - whole);
  Decimal result{0, static_cast<int>(std::clamp<std::int64_t>(count - zeros - whole, 0, room))};
  const std::int64_t kept = whole + result.scale;
  const auto digit = [&](std::int64_t i) { return i >= 0 && zeros + i < count ? written(zeros + i) : 0; };
  for (std::int64_t i = 0; i < kept; ++i) result.unscaled = (result.unscaled * 10) + digit(i);
  if (digit(kept) >= 5) ++result.unscaled;
  if (negative) result.unscaled = -result.unscaled;
  if (magnitude(result.unscaled) == kPowers.back()) result = result.trimmed();
  return magnitude(result.unscaled) < kPowers.back() ? std::optional(result) : std::nullopt;
}

std::optional<Decimal> Decimal::from_double(double number, int max_scale) {
  const auto digits = rounded_digits(number, max_scale, Rounding::HalfUp);
  return digits ? Decimal{*digits, max_scale} : shortest_decimal(number, max_scale);
}

std::optional<Decimal> Decimal::from_float(float number, int max_scale) { return shortest_decimal(number, max_scale); }

std::optional<Int128> Decimal::fit(int precision, int to_scale, Rounding rounding) const {
  Int128 digits = unscaled;
  if (to_scale < scale) {
    digits = drop_digits(unscaled, scale - to_scale, rounding);
  } else if (__builtin_mul_overflow(unscaled, power_of_ten(to_scale - scale), &digits)) {
    return std::nullopt;
  }
  return magnitude(digits) < power_of_ten(precision) ? std::optional(digits) : std::nullopt;
}

std::optional<Decimal> Decimal::round(int places, Rounding rounding) const {
  if (places >= scale) return *this;
  places = std::max(places, -kMaxPrecision - 1);
  const Int128 digits = drop_digits(unscaled, scale - places, rounding);
  if (places >= 0 || digits == 0) return Decimal{digits, std::max(places, 0)};
  if (-places >= kMaxPrecision || magnitude(digits) >= power_of_ten(kMaxPrecision + places)) return std::nullopt;
  return Decimal{digits * power_of_ten(-places), 0};
}

Decimal Decimal::trimmed() const {
  Decimal result = *this;
  for (; result.scale > 0 && result.unscaled % 10 == 0; --result.scale) result.unscaled /= 10;
  return result;
}

int Decimal::precision() const {
  const auto digits = std::ranges::upper_bound(kPowers, magnitude(unscaled)) - kPowers.begin();
  return std::max({static_cast<int>(digits), scale, 1});
}

double Decimal::to_double() const {
  // Both operands are exact within these limits, so one division rounds correctly.
  if (magnitude(unscaled) < (Int128{1} << 53) && scale < std::ssize(kRealPowersOfTen)) {
    return static_cast<double>(static_cast<std::int64_t>(unscaled)) / kRealPowersOfTen[scale];
  }
  return parse_number<double>(to_string()).value_or(0);
}

std::string Decimal::to_string() const {
  std::string text = fmt::format("{}{:0{}}", unscaled < 0 ? "-" : "", magnitude(unscaled), scale + 1);
  if (scale > 0) text.insert(text.size() - scale, 1, '.');
  return text;
}

}  // namespace dipper

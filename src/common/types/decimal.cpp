#include "common/types/decimal.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/types/decimal_text.h"
#include "common/types/round_real.h"
#include "common/types/type.h"

namespace dipper {
namespace {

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

/// Returns how many there were.
std::int64_t take_zeros(std::string_view& digits) {
  const std::size_t count = std::min(digits.find_first_not_of('0'), digits.size());
  digits.remove_prefix(count);
  return static_cast<std::int64_t>(count);
}

template <typename Real>
std::optional<Decimal> shortest_decimal(Real number, int max_scale) {
  if (const auto digits = rounded_digits(number, max_scale, Rounding::HalfUp)) return Decimal{*digits, max_scale};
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

std::optional<Decimal> Decimal::parse(std::string_view text, int max_scale) {
  const bool negative = take_minus(text);
  std::string_view before = take_digits(text);
  std::string_view after = text.starts_with('.') ? take_digits(text = text.substr(1)) : "";
  const auto exponent = text.empty() ? 0 : parse_exponent(text);
  if (!exponent || (before.empty() && after.empty())) return std::nullopt;

  take_zeros(before);
  const std::int64_t whole = std::ssize(before) + *exponent - (before.empty() ? take_zeros(after) : 0);
  const std::int64_t count = std::ssize(before) + std::ssize(after);
  if (count == 0) return Decimal{};
  if (whole > kMaxPrecision) return std::nullopt;

  const std::int64_t room = std::min<std::int64_t>(max_scale, kMaxPrecision - whole);
  Decimal result{0, static_cast<int>(std::clamp<std::int64_t>(count - whole, 0, room))};
  const std::int64_t kept = whole + result.scale;
  if (kept < 0) return result;
  const std::string_view first = before.substr(0, kept);
  const std::string_view second = after.substr(0, kept - first.size());
  for (const std::string_view digits : {first, second}) {
    for (const char digit : digits) result.unscaled = (result.unscaled * 10) + (digit - '0');
  }
  if (kept >= count) {
    result.unscaled *= power_of_ten(static_cast<int>(kept - count));
  } else if ((first.size() < before.size() ? before[first.size()] : after[second.size()]) >= '5') {
    ++result.unscaled;
  }
  if (negative) result.unscaled = -result.unscaled;
  if (magnitude(result.unscaled) == kPowersOfTen.back()) result = result.trimmed();
  return magnitude(result.unscaled) < kPowersOfTen.back() ? std::optional(result) : std::nullopt;
}

std::optional<Decimal> Decimal::from_double(double number, int max_scale) {
  return shortest_decimal(number, max_scale);
}

std::optional<Decimal> Decimal::from_float(float number, int max_scale) { return shortest_decimal(number, max_scale); }

Decimal Decimal::trimmed() const {
  Decimal result = *this;
  for (; result.scale > 0 && result.unscaled % 10 == 0; --result.scale) result.unscaled /= 10;
  return result;
}

int Decimal::precision() const {
  const auto digits = std::ranges::upper_bound(kPowersOfTen, magnitude(unscaled)) - kPowersOfTen.begin();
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
  std::array<char, kScalarRoom> text{};
  return {text.data(), write_decimal(text.data(), *this)};
}

}  // namespace dipper

#include "formats/text/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "common/strings/text.h"

namespace dipper::formats {
namespace {

/// The number d.ddd times 10 to the exponent.
struct Digits {
  std::string digits;
  int exponent = 0;
};

/// Java 17 prints a whole number below 2^63 from its exact digits, dropping only those that are pure noise.
/// So it sometimes prints more than the shortest form that reads back.
template <typename Real>
Digits whole_digits(Real number) {
  const int spare_bits = std::ilogb(number) - std::numeric_limits<Real>::digits - 1;
  const int dropped = spare_bits > 1 ? static_cast<int>(spare_bits * std::log10(2.0)) : 0;
  const auto unit = static_cast<std::uint64_t>(power_of_ten(dropped));
  const std::string digits = std::to_string((static_cast<std::uint64_t>(number) + (unit / 2)) / unit);
  return {std::string(trim_end(digits, "0")), static_cast<int>(digits.size()) - 1 + dropped};
}

template <typename Real>
Digits digits_of(Real number) {
  if (number == std::trunc(number) && number < 0x1p63) return whole_digits(number);
  std::array<char, 32> buffer{};
  char* const first = buffer.data();
  // Java never prints fewer than two digits, which shows only in the smallest number.
  char* const end = number == std::numeric_limits<Real>::denorm_min()
                        ? std::to_chars(first, first + buffer.size(), number, std::chars_format::scientific, 1).ptr
                        : std::to_chars(first, first + buffer.size(), number, std::chars_format::scientific).ptr;
  char* const mark = std::find(first, end, 'e');
  Digits result{std::string(first, mark), static_cast<int>(*parse_integer({mark + 1, end}))};
  result.digits.erase(1, 1);
  return result;
}

template <typename Real>
std::string real_text(Real number) {
  if (std::isnan(number)) return "NaN";
  std::string text = std::signbit(number) ? "-" : "";
  if (std::isinf(number)) return text + "Infinity";
  if (number == 0) return text + "0.0";

  auto [digits, exponent] = digits_of(std::abs(number));
  const bool scientific = exponent < -3 || exponent >= 7;
  if (!scientific && exponent < 0) return text.append("0.").append(-exponent - 1, '0').append(digits);
  const std::size_t whole = scientific ? 1 : exponent + 1;
  digits.resize(std::max(digits.size(), whole + 1), '0');
  text.append(digits, 0, whole).append(".").append(digits, whole);
  return scientific ? text + "E" + std::to_string(exponent) : text;
}

template <typename Real>
std::optional<Real> parse_real(std::string_view text) {
  text = trim(text);
  const Real sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text == "NaN") return std::numeric_limits<Real>::quiet_NaN();
  if (text == "Infinity") return sign * std::numeric_limits<Real>::infinity();
  if (text.empty() || (!is_digit(text[0]) && text[0] != '.')) return std::nullopt;

  Real number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view suffix(stop, text.data() + text.size());
  if (error == std::errc::invalid_argument || suffix.size() > 1 || !trim(suffix, "dDfF").empty()) return std::nullopt;
  if (error == std::errc::result_out_of_range) {
    number = static_cast<Real>(std::strtod(std::string(text).c_str(), nullptr));
  }
  return sign * number;
}

}  // namespace

std::string double_text(double number) { return real_text(number); }
std::string float_text(float number) { return real_text(number); }
std::optional<double> parse_double(std::string_view text) { return parse_real<double>(text); }
std::optional<float> parse_float(std::string_view text) { return parse_real<float>(text); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return parse_number<std::int64_t>(text);
  const std::string_view whole = text.substr(0, point);
  if (!std::ranges::all_of(text.substr(point + 1), is_digit)) return std::nullopt;
  return whole.empty() || whole == "-" ? 0 : parse_number<std::int64_t>(whole);
}

}  // namespace dipper::formats

#include "formats/text/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>

#include "common/strings/text.h"
#include "formats/text/number_printing.h"

namespace dipper::formats {
namespace {

template <typename Real>
std::string real_text(char* (*write)(char*, Real), Real number) {
  std::array<char, kScalarRoom> room;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  return {room.data(), write(room.data(), number)};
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

std::string double_text(double number) { return real_text(write_double, number); }
std::string float_text(float number) { return real_text(write_float, number); }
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

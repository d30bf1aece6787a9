#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/strings/text.h"

/// The numbers and dates in CSV that no table describes. Inference and decoding share these readings, so a value that
/// the sample took for a type always decodes as that type.
namespace dipper::formats::inference {

/// How one column spells its values. A style is stored as its letter.
enum class CellStyle : char {
  /// `1234.5`, and dates that begin with the year or name the month.
  Plain = 'p',
  /// `1,234.5`
  Grouped = 'g',
  /// `1234,5` and `1.234,5`
  DecimalComma = 'c',
  DayFirst = 'd',
  MonthFirst = 'm',
};

/// Whether a field stands for NULL in a column of any type. `text` is without its quotes.
inline bool is_null_cell(std::string_view text, bool is_quoted) {
  return text.empty() || (!is_quoted && (text == "NULL" || text == "\\N"));
}
/// Whether a field without its outer spaces stands for NULL in a column that is not text.
bool is_blank_cell(std::string_view text);

std::optional<bool> truth_in(std::string_view text);

/// Reads the commonest numbers, which have at most 15 digits and no exponent. `scale` counts the digits after `point`.
inline bool read_short_number(std::string_view text, char point, std::int64_t& digits, std::size_t& scale) {
  constexpr std::size_t kSureDigits = 15;
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > kSureDigits || (text[0] == '0' && text.size() > 1 && text[1] != point)) {
    return false;
  }
  digits = 0;
  scale = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_digit(text[at])) {
      digits = (digits * 10) + (text[at] - '0');
    } else if (text[at] == point && scale == 0 && at + 1 < text.size()) {
      scale = text.size() - at - 1;
    } else {
      return false;
    }
  }
  if (is_negative) digits = -digits;
  return !is_negative || digits != 0;
}

/// The number in JSON's syntax, NaN or an infinity, as a view of `text` or of `scratch`. Empty if the text is no number
/// in that style, or if a number would lose part of it, such as a leading zero or plus sign.
std::optional<std::string_view> number_in(std::string_view text, CellStyle style, std::string& scratch);

struct CellTime {
  /// A time with a zone is in UTC.
  std::int64_t micros = 0;
  bool has_clock = false;
  /// Whether the year has two digits, and so was taken to lie from 1969 to 2068.
  bool has_short_year = false;
};
std::optional<CellTime> time_in(std::string_view text, CellStyle style);

/// Whether a field that is not blank is a truth value, a number or a time in any style, or is only digits.
bool is_typed_value(std::string_view text);

}  // namespace dipper::formats::inference

#include "formats/inference/csv_cells.h"

#include <algorithm>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/text/date_pattern.h"
#include "formats/text/scanner.h"
#include "formats/text/times.h"

namespace dipper::formats::inference {
namespace {

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// The size of the mark between groups of digits with which the text begins, or 0.
std::size_t group_mark_size(std::string_view text, CellStyle style) {
  if (style == CellStyle::Plain || text.empty()) return 0;
  if (text[0] == (style == CellStyle::Grouped ? ',' : '.') || text[0] == ' ' || text[0] == '\'') return 1;
  if (text.starts_with("\u00A0")) return 2;
  return text.starts_with("\u202F") ? 3 : 0;
}

/// Moves the digits before the fraction to `out`, without the marks between their groups.
bool take_whole_part(std::string_view& text, CellStyle style, std::string& out) {
  const std::string_view first = take_digits(text);
  if (first.size() > 1 && first[0] == '0') return false;
  out += first.empty() ? "0" : first;
  while (const std::size_t mark = group_mark_size(text, style)) {
    text.remove_prefix(mark);
    const std::string_view group = take_digits(text);
    if (first.empty() || first.size() > 3 || first[0] == '0' || group.size() != 3) return false;
    out += group;
  }
  return true;
}

std::optional<std::string_view> non_finite_in(std::string_view text) {
  if (equals_ignoring_case(text, "nan")) return "NaN";
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (!equals_ignoring_case(text, "inf") && !equals_ignoring_case(text, "infinity")) return std::nullopt;
  return is_negative ? "-Infinity" : "Infinity";
}

bool take_month_name(Scanner& in, int& month) {
  for (month = 1; month <= 12 && !in.at_digit(); ++month) {
    const std::string_view name = month_name(month - 1);
    if (in.accept(name) || in.accept(name.substr(0, 3))) return true;
  }
  return false;
}

bool take_last_year(Scanner& in, calendar::Date& date, CellTime& time) {
  constexpr int kPivot = 69;
  const std::size_t before = in.rest().size();
  if (!in.number(date.year, 2, 4) || in.at_digit() || before - in.rest().size() == 3) return false;
  time.has_short_year = before - in.rest().size() == 2;
  if (time.has_short_year) date.year += date.year < kPivot ? 2000 : 1900;
  return true;
}

bool take_written_date(Scanner& in, CellStyle style, calendar::Date& date, CellTime& time) {
  if (take_month_name(in, date.month)) {
    return in.accept(' ') && in.number(date.day, 1, 2) && (in.accept(", ") || in.accept(' ')) &&
           take_last_year(in, date, time);
  }
  const std::size_t digits = in.rest().find_first_of("-/. ");
  if (digits != 1 && digits != 2 && digits != 4) return false;
  const char mark = in.rest()[digits];
  if (!in.number(digits == 4 ? date.year : date.day, 1, 4) || !in.accept(mark)) return false;
  if (digits == 4) return mark != ' ' && in.number(date.month, 1, 2) && in.accept(mark) && in.number(date.day, 1, 2);
  if (!take_month_name(in, date.month)) {
    // No country writes the month first with dots.
    const bool has_order = style == CellStyle::DayFirst || (style == CellStyle::MonthFirst && mark != '.');
    if (!has_order || mark == ' ' || !in.number(date.month, 1, 2)) return false;
    if (style == CellStyle::MonthFirst) std::swap(date.day, date.month);
  }
  return in.accept(mark) && take_last_year(in, date, time);
}

bool take_written_clock(Scanner& in, calendar::DateTime& time) {
  if (!in.number(time.hour, 1, 2) || !in.accept(':') || !in.number(time.minute, 2, 2)) return false;
  if (in.accept(':') && (!in.number(time.second, 2, 2) || (in.accept('.') && !in.fraction(time.micro)))) return false;
  const bool is_afternoon = in.accept(" PM") || in.accept("PM");
  if (!is_afternoon && !in.accept(" AM") && !in.accept("AM")) return true;
  if (time.hour < 1 || time.hour > 12) return false;
  time.hour = (time.hour % 12) + (is_afternoon ? 12 : 0);
  return true;
}

}  // namespace

bool is_blank_cell(std::string_view text) {
  return is_null_cell(text, /*is_quoted=*/false) || (text.size() == 4 && equals_ignoring_case(text, "null"));
}

std::optional<bool> truth_in(std::string_view text) {
  if (equals_ignoring_case(text, "true")) return true;
  return equals_ignoring_case(text, "false") ? std::optional(false) : std::nullopt;
}

std::optional<std::string_view> number_in(std::string_view text, CellStyle style, std::string& scratch) {
  if (text.empty() || !is_digit(text.back())) return non_finite_in(text);
  scratch.assign(text.starts_with('-') ? "-" : "");
  text.remove_prefix(scratch.size());
  const char point = style == CellStyle::DecimalComma ? ',' : '.';
  if ((!is_digit(text[0]) && text[0] != point) || !take_whole_part(text, style, scratch)) return std::nullopt;
  const bool has_fraction = text.starts_with(point);
  if (has_fraction) {
    text.remove_prefix(1);
    const std::string_view fraction = take_digits(text);
    if (fraction.empty()) return std::nullopt;
    scratch.append(1, '.').append(fraction);
  }
  if (text.empty()) return scratch;
  // No program prints a number as `12e3`, but hexadecimal ids look like that.
  const bool has_sign = text.size() > 2 && (text[1] == '+' || text[1] == '-');
  const std::string_view exponent = text.substr(has_sign ? 2 : 1);
  if ((text[0] != 'e' && text[0] != 'E') || (!has_sign && !has_fraction) || exponent.size() > 3 ||
      !std::ranges::all_of(exponent, is_digit)) {
    return std::nullopt;
  }
  return scratch += text;
}

std::optional<CellTime> time_in(std::string_view text, CellStyle style) {
  if (const std::optional<std::int64_t> micros = parse_plain_time(text)) return CellTime{*micros, true};
  Scanner in(text);
  calendar::DateTime written;
  CellTime time;
  if (!take_written_date(in, style, written.date, time) || !written.date.valid()) return std::nullopt;
  time.has_clock = in.accept(", ") || in.accept(' ') || in.accept('T');
  if ((time.has_clock && !take_written_clock(in, written)) || !written.valid()) return std::nullopt;
  time.micros = written.micros();
  if (in.done()) return time;
  const std::optional<WrittenTime> zoned = time.has_clock && text[4] == '-' ? parse_time(text) : std::nullopt;
  return zoned ? std::optional(CellTime{zoned->instant({}), true}) : std::nullopt;
}

bool is_typed_value(std::string_view text) {
  std::string scratch;
  return text.find_first_not_of("0123456789+") == std::string_view::npos || truth_in(text) ||
         (is_digit(text.back()) &&
          (number_in(text, CellStyle::Grouped, scratch) || number_in(text, CellStyle::DecimalComma, scratch))) ||
         time_in(text, CellStyle::DayFirst) || time_in(text, CellStyle::MonthFirst);
}

}  // namespace dipper::formats::inference

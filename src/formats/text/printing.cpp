#include "formats/text/printing.h"

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/text/escaping.h"
#include "formats/text/numbers.h"
#include "formats/text/times.h"
#include "formats/text/value_printer.h"

namespace dipper::formats {

void print_value(std::string& out, const ColumnReader& column, std::size_t row, const TimeZone& zone) {
  Printout text;
  print_cell(text, column, row, ValueForm::Hive, zone);
  out += text.view();
}

void print_json(std::string& out, const ColumnReader& column, std::size_t row, const TimeZone& zone) {
  Printout text;
  print_cell(text, column, row, ValueForm::Json, zone);
  out += text.view();
}

void print_json_string(std::string& out, std::string_view text) { append_json_string(out, text); }

std::string scalar_text(const Value& value, const Type& type, const TimeZone& zone) {
  if (type.is_integer()) return std::to_string(value.integer());
  switch (type.kind) {
    case Kind::Boolean:
      return value.integer() != 0 ? "true" : "false";
    case Kind::Decimal:
      return Decimal{value.unscaled(), type.scale}.to_string();
    case Kind::Float:
      return float_text(static_cast<float>(value.real()));
    case Kind::Double:
      return double_text(value.real());
    case Kind::Date:
      return date_text(value.integer());
    case Kind::Timestamp:
      return timestamp_text(value.integer());
    case Kind::Instant:
      return instant_text(value.integer(), zone);
    case Kind::YearMonthInterval:
      return year_month_text(value.integer());
    case Kind::DayTimeInterval:
      return day_time_text(value.integer());
    default:
      return value.text();
  }
}

std::string_view fit_text(std::string_view text, const Type& type) {
  if (type.kind == Kind::String) return text;
  text = utf8::prefix(text, type.precision);
  return type.kind == Kind::Char ? trim_end(text, " ") : text;
}

}  // namespace dipper::formats

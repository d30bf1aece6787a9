#include "formats/text/printing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/text/base64.h"
#include "formats/text/numbers.h"
#include "formats/text/times.h"

namespace dipper::formats {
namespace {

/// Bytes that are not plain text are spelt in hexadecimal.
std::string readable_bytes(std::string_view bytes) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' && !is_space(c); };
  if (std::ranges::none_of(bytes, is_control) && utf8::repair(bytes) == bytes) return std::string(bytes);
  return "0x" + to_hex(bytes);
}

/// Prints nested values. Hive's own form differs from JSON only in its keys, tags, BINARY, NaN and infinities.
class NestedPrinter {
 public:
  enum class Form : std::uint8_t { Hive, Json, Readable };

  NestedPrinter(std::string& out, const TimeZone& zone, Form form) : out_(out), zone_(zone), form_(form) {}

  void print(const ColumnReader& column, std::size_t row) {
    if (column.is_null(row)) {
      out_ += "null";
      return;
    }
    const Kind kind = column.type().kind;
    if (!column.type().is_nested()) return scalar(column, row);
    out_ += kind == Kind::Array ? '[' : '{';
    if (kind == Kind::Union) {
      entry(column.child(0), column.child(column.child(0).integer(row) + 1), row);
    } else if (kind == Kind::Struct) {
      fields(column, row);
    } else {
      items(column, row);
    }
    out_ += kind == Kind::Array ? ']' : '}';
  }

 private:
  [[nodiscard]] bool is_json() const { return form_ != Form::Hive; }

  void scalar(const ColumnReader& column, std::size_t row) {
    const Type& type = column.type();
    if (type.kind == Kind::Decimal) {
      out_ += column.decimal(row).trimmed().to_string();
    } else if (type.kind == Kind::Binary && is_json()) {
      print_json_string(out_, (form_ == Form::Json ? encode_base64 : readable_bytes)(column.text(row)));
    } else if (type.is_text() || type.is_time() || type.is_interval() ||
               (is_json() && type.is_floating() && !std::isfinite(column.real(row)))) {
      quoted(column, row);
    } else {
      print_value(out_, column, row, zone_);
    }
  }

  void quoted(const ColumnReader& column, std::size_t row) {
    if (column.type().kind == Kind::String && !column.is_null(row)) return print_json_string(out_, column.text(row));
    std::string text;
    print_value(text, column, row, zone_);
    print_json_string(out_, utf8::repair(text));
  }

  void entry(const ColumnReader& key, const ColumnReader& value, std::size_t row) {
    is_json() ? quoted(key, row) : print(key, row);
    out_ += ':';
    print(value, row);
  }

  void fields(const ColumnReader& column, std::size_t row) {
    for (std::size_t field = 0; field < column.type().fields.size(); ++field) {
      if (field > 0) out_ += ',';
      print_json_string(out_, column.type().fields[field].name);
      out_ += ':';
      print(column.child(field), row);
    }
  }

  void items(const ColumnReader& column, std::size_t row) {
    const auto [first, count] = column.items(row);
    for (std::size_t item = first; item < first + count; ++item) {
      if (item > first) out_ += ',';
      column.type().kind == Kind::Array ? print(column.child(0), item) : entry(column.child(0), column.child(1), item);
    }
  }

  std::string& out_;
  const TimeZone& zone_;
  Form form_;
};

}  // namespace

void print_value(std::string& out, const ColumnReader& column, std::size_t row, const TimeZone& zone) {
  const Type& type = column.type();
  if (column.is_null(row)) {
    out += "NULL";
  } else if (type.is_text() || type.kind == Kind::Binary) {
    out += column.text(row);
    if (type.kind == Kind::Char) out.append(type.precision - utf8::length(column.text(row)), ' ');
  } else if (type.is_integer()) {
    const fmt::format_int digits(column.integer(row));
    out.append(digits.data(), digits.size());
  } else if (type.is_nested()) {
    NestedPrinter(out, zone, NestedPrinter::Form::Hive).print(column, row);
  } else {
    out += scalar_text(column.value(row), type, zone);
  }
}

void print_json(std::string& out, const ColumnReader& column, std::size_t row, const TimeZone& zone) {
  NestedPrinter(out, zone, NestedPrinter::Form::Json).print(column, row);
}

void print_readable(std::string& out, const ColumnReader& column, std::size_t row, const TimeZone& zone) {
  if (column.type().is_nested() && !column.is_null(row)) {
    NestedPrinter(out, zone, NestedPrinter::Form::Readable).print(column, row);
  } else if (column.type().kind == Kind::Binary && !column.is_null(row)) {
    out += readable_bytes(column.text(row));
  } else {
    print_value(out, column, row, zone);
  }
}

void print_json_string(std::string& out, std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kEscapes = "\"\\bfnrt";
  out += '"';
  const auto is_plain = [](char c) { return static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\'; };
  for (; !text.empty(); text.remove_prefix(1)) {
    const std::size_t plain = std::ranges::find_if_not(text, is_plain) - text.begin();
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    const char c = text[0];
    if (const std::size_t special = kSpecial.find(c); special != std::string_view::npos) {
      out += {'\\', kEscapes[special]};
    } else {
      fmt::format_to(std::back_inserter(out), "\\u{:04X}", static_cast<int>(c));
    }
  }
  out += '"';
}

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

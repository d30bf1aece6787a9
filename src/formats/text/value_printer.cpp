#include "formats/text/value_printer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/text/base64.h"
#include "formats/text/escaping.h"
#include "formats/text/number_printing.h"
#include "formats/text/times.h"
#include "formats/vectors/cells.h"

namespace dipper::formats {
namespace {

static_assert(kMaxTimeText <= kScalarRoom);

/// Bytes that are not plain text are spelt in hexadecimal.
std::string readable_bytes(std::string_view bytes) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' && !is_space(c); };
  return std::ranges::none_of(bytes, is_control) && is_utf8(bytes) ? std::string(bytes) : "0x" + to_hex(bytes);
}

/// A short text lies in its vector, in a slot that can be copied whole.
void print_text(Printout& out, const ColumnReader& column, std::size_t row) {
  constexpr std::size_t kSlotBytes = sizeof duckdb_string_t{}.value.inlined.inlined;
  const std::string_view text = column.text(row);
  char* const end = out.room(text.size());
  text.size() <= kSlotBytes ? std::memcpy(end, text.data(), kSlotBytes) : std::memcpy(end, text.data(), text.size());
  out.advance_to(end + text.size());
}

/// Hands `use` the function that prints a row of a column that is not nested, in Hive's spelling.
template <typename Use>
void with_scalar_printer(const ColumnReader& column, const TimeZone& zone, Use use) {
  using Row = std::size_t;
  switch (column.type().kind) {
    case Kind::Boolean:
      return use([&](Printout& out, Row row) { column.integer(row) != 0 ? out += "true" : out += "false"; });
    case Kind::Decimal:
      return use([&](Printout& out, Row row) { out.write(write_decimal, column.decimal(row)); });
    case Kind::Float:
      return use([&](Printout& out, Row row) { out.write(write_float, static_cast<float>(column.real(row))); });
    case Kind::Double:
      return use([&](Printout& out, Row row) { out.write(write_double, column.real(row)); });
    case Kind::String:
    case Kind::Varchar:
    case Kind::Binary:
      return use([&](Printout& out, Row row) { print_text(out, column, row); });
    case Kind::Char:
      return use([&](Printout& out, Row row) {
        print_text(out, column, row);
        out.repeat(' ', column.type().precision - utf8::length(column.text(row)));
      });
    case Kind::Date:
      return use([&](Printout& out, Row row) { out.write(write_date, column.integer(row)); });
    case Kind::Timestamp:
      return use([&](Printout& out, Row row) { out.write(write_timestamp, column.integer(row)); });
    case Kind::Instant:
      return use([&](Printout& out, Row row) { out += instant_text(column.integer(row), zone); });
    case Kind::YearMonthInterval:
      return use([&](Printout& out, Row row) { out += year_month_text(column.integer(row)); });
    case Kind::DayTimeInterval:
      return use([&](Printout& out, Row row) { out += day_time_text(column.integer(row)); });
    default:
      return use([&](Printout& out, Row row) { out.write(write_integer, column.integer(row)); });
  }
}

/// Prints a value as it stands in a nested one. Hive's spelling differs from JSON only in its keys, tags, BINARY, NaN
/// and infinities.
class NestedPrinter {
 public:
  NestedPrinter(Printout& out, const TimeZone& zone, ValueForm form) : out_(out), zone_(zone), form_(form) {}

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
  [[nodiscard]] bool is_json() const { return form_ != ValueForm::Hive; }

  void scalar(const ColumnReader& column, std::size_t row) {
    const Type& type = column.type();
    if (type.kind == Kind::Binary && is_json()) {
      append_json_string(out_, (form_ == ValueForm::Json ? encode_base64 : readable_bytes)(column.text(row)));
    } else if (type.is_text() || type.is_time() || type.is_interval() ||
               (is_json() && type.is_floating() && !std::isfinite(column.real(row)))) {
      quoted(column, row);
    } else {
      with_scalar_printer(column, zone_, [&](auto print) { print(out_, row); });
      if (type.kind == Kind::Decimal && type.scale > 0) trim_fraction();
    }
  }

  void trim_fraction() {
    const std::size_t last = out_.view().find_last_not_of('0');
    out_.truncate(out_.view()[last] == '.' ? last : last + 1);
  }

  void quoted(const ColumnReader& column, std::size_t row) {
    if (column.type().kind == Kind::String && !column.is_null(row)) return append_json_string(out_, column.text(row));
    Printout text;
    print_cell(text, column, row, ValueForm::Hive, zone_);
    is_utf8(text.view()) ? append_json_string(out_, text.view()) : append_json_string(out_, utf8::repair(text.view()));
  }

  void entry(const ColumnReader& key, const ColumnReader& value, std::size_t row) {
    is_json() ? quoted(key, row) : print(key, row);
    out_ += ':';
    print(value, row);
  }

  void fields(const ColumnReader& column, std::size_t row) {
    for (std::size_t field = 0; field < column.children().size(); ++field) {
      if (field > 0) out_ += ',';
      append_json_string(out_, column.type().fields[field].name);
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

  Printout& out_;
  const TimeZone& zone_;
  ValueForm form_;
};

/// Hands `use` the function that prints a row of the column that is not NULL.
template <typename Use>
void with_printer(const ColumnReader& column, ValueForm form, const TimeZone& zone, Use use) {
  const Type& type = column.type();
  const bool is_alike_everywhere = type.is_integer() || type.kind == Kind::Boolean;
  if (type.is_nested() || (form == ValueForm::Json && !is_alike_everywhere)) {
    use([&](Printout& out, std::size_t row) { NestedPrinter(out, zone, form).print(column, row); });
  } else if (type.kind == Kind::Binary && form == ValueForm::Readable) {
    use([&](Printout& out, std::size_t row) { out += readable_bytes(column.text(row)); });
  } else {
    with_scalar_printer(column, zone, use);
  }
}

}  // namespace

void print_column(PrintedCells& cells, const ColumnSlice& slice, ValueForm form, const TimeZone& zone) {
  with_printer(slice.column, form, zone, [&](auto print) { fill_cells(cells, slice, print); });
}

void print_cell(Printout& out, const ColumnReader& column, std::size_t row, ValueForm form, const TimeZone& zone) {
  if (column.is_null(row)) {
    out += form == ValueForm::Json ? "null" : "NULL";
  } else {
    with_printer(column, form, zone, [&](auto print) { print(out, row); });
  }
}

}  // namespace dipper::formats

#include "engine/files/orc/conversion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "engine/duck/bridge.h"
#include "engine/functions/cast_kernel.h"
#include "formats/text/numbers.h"
#include "formats/text/printing.h"

namespace dipper::engine::duck::orcfile {
namespace {

using formats::ColumnReader;
using formats::ColumnWriter;

/// Calls `convert(row)` for each row that is not NULL. It returns false for a value that becomes NULL.
void convert_each(const ColumnReader& values, ColumnWriter& out, idx_t rows, auto convert) {
  for (idx_t row = 0; row < rows; ++row) {
    if (values.is_null(row) || !convert(row)) out.set_null(row);
  }
}

std::optional<std::int64_t> whole_part(const ColumnReader& values, idx_t row) {
  if (values.type().is_integer()) return values.integer(row);
  if (values.type().is_text()) {
    const std::string_view text = trim(values.text(row));
    return parse_number<std::int64_t>(text.substr(text.starts_with('+') ? 1 : 0));
  }
  const double number = values.real(row);
  return std::abs(number) < 0x1p63 ? std::optional(static_cast<std::int64_t>(number)) : std::nullopt;
}

std::string printed(const ColumnReader& values, idx_t row) {
  if (values.type().kind == Kind::Float) return formats::double_text(values.real(row));
  if (values.type().kind == Kind::Decimal) return values.decimal(row).trimmed().to_string();
  const std::string_view text = values.text(row);
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(text.begin()), text.size());
  return fmt::format("{:02x}", fmt::join(bytes, " "));
}

}  // namespace

bool convert_stored(duckdb::Vector& source, const Type& from, duckdb::Vector& target, const Type& to,
                    const formats::TimeZone& zone, idx_t rows) {
  const ColumnReader values = reader_of(source, from, rows);
  ColumnWriter out = writer_of(target, to);
  // In these cases Hive's reader differs from CAST.
  if (to.kind == Kind::Boolean && from.is_text()) {
    convert_each(values, out, rows, [&](idx_t row) {
      const std::optional<std::int64_t> number = whole_part(values, row);
      out.set_integer(row, number.value_or(0) != 0 ? 1 : 0);
      return number.has_value();
    });
  } else if (to.is_time() && (from.is_integer() || from.kind == Kind::Boolean)) {
    convert_each(values, out, rows, [&](idx_t row) {
      out.set_integer(row, calendar::checked_micros(values.integer(row), calendar::kMicrosPerSecond));
      return true;
    });
  } else if (to.is_integer() && (from.is_integer() || from.is_floating() || from.is_text())) {
    convert_each(values, out, rows, [&](idx_t row) {
      const std::optional<std::int64_t> number = whole_part(values, row);
      if (!number || !formats::fits(*number, to.kind)) return false;
      out.set_integer(row, *number);
      return true;
    });
  } else if (to.is_text() && (from.kind == Kind::Binary || from.kind == Kind::Float || from.kind == Kind::Decimal)) {
    convert_each(values, out, rows, [&](idx_t row) {
      out.set_text(row, formats::fit_text(printed(values, row), to));
      return true;
    });
  } else {
    const Type text = Kind::String;
    duckdb::Vector name{duckdb::Value(zone.name())};
    cast_column(std::array{values, reader_of(name, text, rows)}, out, rows);
  }
  return duckdb::FlatVector::Validity(target).CountValid(rows) == duckdb::FlatVector::Validity(source).CountValid(rows);
}

}  // namespace dipper::engine::duck::orcfile

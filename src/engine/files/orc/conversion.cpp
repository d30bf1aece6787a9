#include "engine/files/orc/conversion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "engine/duck/bridge.h"
#include "engine/functions/cast_kernel.h"
#include "formats/text/numbers.h"
#include "formats/text/printing.h"

namespace dipper::engine::duck::orcfile {
namespace {

using formats::ColumnReader;
using formats::ColumnWriter;

/// Where CAST would fail, Hive's reader gives NULL.
void narrow_to_integers(const ColumnReader& values, ColumnWriter& out, idx_t rows) {
  const Kind kind = out.type().kind;
  const bool is_real = values.type().is_floating();
  for (idx_t row = 0; row < rows; ++row) {
    if (values.is_null(row) || (is_real && !(std::abs(values.real(row)) < 0x1p63))) {
      out.set_null(row);
      continue;
    }
    const std::int64_t number = is_real ? static_cast<std::int64_t>(values.real(row)) : values.integer(row);
    formats::fits(number, kind) ? out.set_integer(row, number) : out.set_null(row);
  }
}

/// A FLOAT widens by its digits, so that 1.1 stays 1.1.
void widen_floats(const ColumnReader& values, ColumnWriter& out, idx_t rows) {
  for (idx_t row = 0; row < rows; ++row) {
    if (values.is_null(row)) {
      out.set_null(row);
      continue;
    }
    const double number = values.real(row);
    out.set_real(row, formats::parse_double(formats::float_text(static_cast<float>(number))).value_or(number));
  }
}

void print_bytes(const ColumnReader& values, ColumnWriter& out, idx_t rows) {
  for (idx_t row = 0; row < rows; ++row) {
    if (values.is_null(row)) {
      out.set_null(row);
      continue;
    }
    const std::string_view text = values.text(row);
    const std::span bytes(reinterpret_cast<const std::uint8_t*>(text.begin()), text.size());
    out.set_text(row, formats::fit_text(fmt::format("{:02x}", fmt::join(bytes, " ")), out.type()));
  }
}

}  // namespace

bool convert_stored(duckdb::Vector& source, const Type& from, duckdb::Vector& target, const Type& to,
                    const formats::TimeZone& zone, idx_t rows) {
  const ColumnReader values = reader_of(source, from, rows);
  ColumnWriter out = writer_of(target, to);
  if (to.is_integer() && (from.is_integer() || from.is_floating())) {
    narrow_to_integers(values, out, rows);
  } else if (from.kind == Kind::Float && to.kind == Kind::Double) {
    widen_floats(values, out, rows);
  } else if (from.kind == Kind::Binary && to.is_text()) {
    print_bytes(values, out, rows);
  } else {
    const Type text = Kind::String;
    duckdb::Vector name{duckdb::Value(zone.name())};
    cast_column(std::array{values, reader_of(name, text, rows)}, out, rows);
  }
  return duckdb::FlatVector::Validity(target).CountValid(rows) == duckdb::FlatVector::Validity(source).CountValid(rows);
}

}  // namespace dipper::engine::duck::orcfile

#include "engine/functions/cast_kernel.h"

#include "common/strings/utf8.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/scalar_conversions.h"
#include "formats/text/printing.h"
#include "formats/text/value_printer.h"
#include "formats/vectors/cells.h"

namespace dipper::engine {
namespace {

Kernel cast_to_text(const Type& from, const Type& to, const formats::TimeZone& zone) {
  if (from.is_text()) return slicing([&](std::string_view text) { return formats::fit_text(text, to); });
  if (from.kind == Kind::Binary) {
    return rowwise([&](std::string_view bytes, std::string& repaired) {
      const bool is_text = utf8::is_ascii(bytes) || formats::is_utf8(bytes);
      return formats::fit_text(is_text ? bytes : repaired = utf8::repair(bytes), to);
    });
  }
  return [&](Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
    formats::PrintedCells cells;
    formats::print_column(cells, {arguments[0], 0, rows}, formats::ValueForm::Hive, zone);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::string_view text = to.kind == Kind::String ? cells[row] : formats::fit_text(cells[row], to);
      arguments[0].is_null(row) ? result.set_null(row) : result.set_padded_text(row, text);
    }
  };
}

/// The arguments must outlive the kernel.
Kernel cast_kernel(const Type& from, const Type& to, const formats::TimeZone& zone) {
  if (from.is_nested() || from.is_void() || (from.kind == Kind::Boolean && to.is_text())) {
    return rowwise([&](const Value& value) { return convert_value(value, from, to, zone); });
  }
  if (to.is_text()) return cast_to_text(from, to, zone);
  return with_conversion(from, to, zone, [](auto convert) { return rowwise(convert); });
}

}  // namespace

void cast_column(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
  if (rows == 0) return;
  const Type& from = arguments[0].type();
  const bool has_zone = from.contains(Kind::Instant) || result.type().contains(Kind::Instant);
  const formats::TimeZone zone = has_zone ? formats::TimeZone::named(arguments[1].text(0)) : formats::TimeZone();
  cast_kernel(from, result.type(), zone)(arguments, result, rows);
}

}  // namespace dipper::engine

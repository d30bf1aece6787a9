#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "formats/text/printout.h"
#include "formats/text/time_zone.h"
#include "formats/vectors/column.h"

/// The printers behind every cast to text and every result. The zone is the one in which an instant shows.
namespace dipper::formats {

enum class ValueForm : std::uint8_t {
  /// As Hive's command line prints.
  Hive,
  /// JSON: BINARY in base64, and keys, times and numbers that JSON lacks as strings.
  Json,
  /// Well-formed text for a person: a nested value is JSON, and BINARY is its text or else `0x` and its digits.
  Readable,
};

/// Some adjacent rows of a column.
struct ColumnSlice {
  const ColumnReader& column;
  std::size_t first = 0;
  std::size_t count = 0;
  /// What a NULL prints as.
  std::string_view null;
};

/// Replaces `cells` by a cell for each row, which `print(out, row)` fills.
template <typename Print>
void fill_cells(PrintedCells& cells, const ColumnSlice& slice, Print print) {
  const auto [column, first, count, null] = slice;
  cells.restart(count);
  for (std::size_t row = first; row < first + count; ++row) {
    if (!column.is_null(row)) {
      print(cells.out(), row);
    } else if (!null.empty()) {
      cells.out() += null;
    }
    cells.end_cell();
  }
}

/// As `fill_cells`, with the printer of the column's type, which is chosen once.
void print_column(PrintedCells& cells, const ColumnSlice& slice, ValueForm form, const TimeZone& zone);
/// Appends one value, which may be NULL.
void print_cell(Printout& out, const ColumnReader& column, std::size_t row, ValueForm form, const TimeZone& zone);

}  // namespace dipper::formats

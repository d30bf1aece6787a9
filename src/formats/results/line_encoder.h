#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/results/encoder.h"
#include "formats/text/time_zone.h"
#include "formats/text/value_printer.h"

namespace dipper::formats {

/// Rewrites the cells that cannot stand in a line as they are.
using Escape = void (*)(PrintedCells& cells);

/// How one column appears in a line of text.
struct LineField {
  /// The text between the previous value and this one.
  std::string before;
  /// What stands for NULL.
  std::string null;
  ValueForm form = ValueForm::Hive;
  std::vector<Escape> escapes;
  /// Whether every value stands between double quotes.
  bool is_quoted = false;
};

/// Prints each column, and then joins the cells to lines, each of which `ending` follows.
class LineEncoder final : public RowEncoder {
 public:
  LineEncoder(std::vector<LineField> fields, std::string_view ending, TimeZone zone);
  LineEncoder(const LineEncoder&) = delete;
  LineEncoder& operator=(const LineEncoder&) = delete;

  void encode(const RowsView& rows, EncodedRows& into) const override;

 private:
  /// A field, whose texts lie in `fixed_`.
  struct Slot {
    LineField field;
    std::string_view before_value;
    std::string_view whole_null;
  };

  void join(const RowsView& rows, std::size_t first, const std::vector<PrintedCells>& columns,
            PrintedCells& lines) const;

  PrintedCells fixed_;
  std::vector<Slot> slots_;
  std::string_view ending_;
  TimeZone zone_;
};

}  // namespace dipper::formats

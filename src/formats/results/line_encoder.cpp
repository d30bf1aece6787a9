#include "formats/results/line_encoder.h"

#include <utility>

namespace dipper::formats {

LineEncoder::LineEncoder(std::vector<LineField> fields, std::string_view ending, TimeZone zone)
    : zone_(std::move(zone)) {
  for (const LineField& field : fields) {
    (fixed_.out() += field.before) += field.is_quoted ? "\"" : "";
    fixed_.end_cell();
    (fixed_.out() += field.before) += field.null;
    fixed_.end_cell();
  }
  fixed_.out() += ending;
  fixed_.end_cell();
  for (std::size_t index = 0; index < fields.size(); ++index) {
    slots_.push_back({std::move(fields[index]), fixed_[2 * index], fixed_[(2 * index) + 1]});
  }
  ending_ = fixed_[fixed_.size() - 1];
}

void LineEncoder::encode(const RowsView& rows, EncodedRows& into) const {
  into.restart(1, rows.size);
  std::vector<PrintedCells> columns(slots_.size());
  for_each_block(rows, [&](std::size_t first, std::size_t count) {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      const LineField& field = slots_[index].field;
      print_column(columns[index], {rows.columns[index], first, count}, field.form, zone_);
      for (const Escape escape : field.escapes) escape(columns[index]);
    }
    join(rows, first, columns, into.lanes[0]);
  });
}

void LineEncoder::join(const RowsView& rows, std::size_t first, const std::vector<PrintedCells>& columns,
                       PrintedCells& lines) const {
  const std::size_t count = columns[0].size();
  const std::size_t width = columns.size();
  std::size_t most_bytes = count * (fixed_.joined().size() + width);
  for (const PrintedCells& column : columns) most_bytes += column.joined().size();
  char* out = lines.out().room(most_bytes);
  const Slot* const slots = slots_.data();
  const PrintedCells* const cells = columns.data();
  const ColumnReader* const readers = rows.columns.data();
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t index = 0; index < width; ++index) {
      const Slot& slot = slots[index];
      if (readers[index].is_null(first + row)) {
        out = copy_padded(out, slot.whole_null);
        continue;
      }
      out = copy_padded(copy_padded(out, slot.before_value), cells[index][row]);
      *out = '"';
      out += slot.field.is_quoted ? 1 : 0;
    }
    out = copy_padded(out, ending_);
    lines.out().advance_to(out);
    lines.end_cell();
  }
}

}  // namespace dipper::formats

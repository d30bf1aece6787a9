// The layouts for people to read.
#include "cli/table_printer.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "cli/terminal.h"
#include "cli/terminal_text.h"
#include "formats/results/encoder.h"
#include "formats/text/escaping.h"
#include "formats/text/value_printer.h"

namespace dipper::cli {
namespace {

using formats::PrintedCells;
using formats::Printout;
/// The harmless text of some rows, column by column.
using Block = std::vector<PrintedCells>;

/// Once `begin` has fixed the columns' widths, each row prints on its own.
class Table final : public formats::RowEncoder {
 public:
  Table(const execution::Result& result, const OutputOptions& options)
      : zone_(result.zone),
        options_(options),
        room_(options.max_width > 0 ? options.max_width : terminal_width(STDOUT_FILENO)),
        is_plain_(result.is_document && room_ > 0),
        is_vertical_(options.layout == Layout::Vertical) {
    std::set<std::string_view> names;
    for (const Field& column : result.columns) names.insert(column.name);
    // Hive puts the table's name before each column's, which a screen has no room for.
    const bool shortens = room_ > 0 && names.size() == result.columns.size();
    for (const auto& [name, type] : result.columns) {
      std::string heading = harmless(shortens ? name : result.headings[columns_.size()]);
      const std::size_t width = display_width(heading);
      widest_heading_ = std::max(widest_heading_, width);
      columns_.push_back({std::move(heading), width, type.is_numeric()});
    }
  }

  [[nodiscard]] bool has_borders() const { return !is_vertical_ && !is_plain_; }

  void print_cells(const formats::RowsView& rows, std::size_t first, std::size_t count, Block& block) const {
    block.resize(columns_.size());
    for (std::size_t index = 0; index < block.size(); ++index) {
      const formats::ColumnSlice slice{rows.columns[index], first, count, options_.null_as_empty ? "" : "NULL"};
      print_column(block[index], slice, formats::ValueForm::Hive, zone_);
      formats::rewrite_cells(
          block[index], [](auto byte) { return (byte < ' ') | (byte > '~'); },
          [](Printout& out, std::string_view cell) { out += harmless(cell); });
    }
  }

  /// Prints the top of the table and its first rows, which fix the columns' widths.
  void begin(const std::vector<Block>& first_rows, Printout& out) {
    if (has_borders()) measure(first_rows);
    if (has_borders()) rule(out);
    std::vector<std::string_view> cells;
    if (has_borders() && options_.header) {
      for (const Column& column : columns_) cells.push_back(column.heading);
      line(cells, out, /*is_heading=*/true);
      if (!first_rows.empty()) rule(out);
    }
    for (const Block& block : first_rows) {
      for (std::size_t row = 0; row < block[0].size(); ++row) print_row(block, row, cells, out);
    }
  }

  void encode(const formats::RowsView& rows, formats::EncodedRows& into) const override {
    into.restart(1, rows.size);
    Block block;
    std::vector<std::string_view> cells;
    formats::for_each_block(rows, [&](std::size_t first, std::size_t count) {
      print_cells(rows, first, count, block);
      for (std::size_t row = 0; row < count; ++row) {
        print_row(block, row, cells, into.lanes[0].out());
        into.lanes[0].end_cell();
      }
    });
  }

  void rule(Printout& out) const {
    for (const std::size_t width : widths_) (out += '+').repeat('-', width + 2);
    out += "+\n";
  }

 private:
  struct Column {
    std::string heading;
    std::size_t heading_width = 0;
    bool is_number = false;
  };

  /// Turns to blocks of lines if no table fits.
  void measure(const std::vector<Block>& blocks) {
    constexpr std::size_t kMaxWidth = 200;
    for (const Column& column : columns_) {
      std::size_t width = options_.header ? column.heading_width : 0;
      for (const Block& block : blocks) {
        const PrintedCells& cells = block[widths_.size()];
        for (std::size_t row = 0; row < cells.size(); ++row) width = std::max(width, display_width(cells[row]));
      }
      widths_.push_back(std::min(width, room_ > 0 ? room_ : kMaxWidth));
    }
    is_vertical_ = room_ > 0 && !fit();
  }

  /// Narrows the widest columns that hold no numbers. False if they would be too narrow to read.
  bool fit() {
    constexpr std::size_t kNarrowest = 12;
    const std::size_t borders = (3 * widths_.size()) + 1;
    if (borders > room_) return false;
    for (std::size_t most = std::ranges::max(widths_); std::reduce(widths_.begin(), widths_.end(), borders) > room_;) {
      if (most-- <= kNarrowest) return false;
      for (std::size_t column = 0; column < widths_.size(); ++column) {
        if (!columns_[column].is_number) widths_[column] = std::min(widths_[column], most);
      }
    }
    return true;
  }

  /// `cells` is scratch space.
  void print_row(const Block& block, std::size_t row, std::vector<std::string_view>& cells, Printout& out) const {
    cells.clear();
    for (const PrintedCells& column : block) cells.push_back(column[row]);
    if (is_plain_) {
      (out += cells[0]) += '\n';
    } else {
      is_vertical_ ? record(cells, out) : line(cells, out);
    }
  }

  /// On a screen a value goes on in the lines below. Elsewhere it pushes its line out.
  void line(std::span<std::string_view> rests, Printout& out, bool is_heading = false) const {
    do {
      for (std::size_t column = 0; column < rests.size(); ++column) {
        const bool is_number = columns_[column].is_number;
        const std::string_view part =
            room_ > 0 && !is_number ? fitting_start(rests[column], widths_[column]) : rests[column];
        rests[column].remove_prefix(part.size());
        const std::size_t padding = widths_[column] - std::min(widths_[column], display_width(part));
        (out += '|').repeat(' ', is_number ? padding + 1 : 1);
        is_heading ? out += styled(STDOUT_FILENO, Style::Bold, part) : out += part;
        out.repeat(' ', is_number ? 1 : padding + 1);
      }
      out += "|\n";
    } while (!std::ranges::all_of(rests, &std::string_view::empty));
  }

  void record(std::span<const std::string_view> cells, Printout& out) const {
    for (std::size_t index = 0; index < cells.size(); ++index) {
      (out += columns_[index].heading).repeat(' ', widest_heading_ + 2 - columns_[index].heading_width);
      (out += cells[index]) += '\n';
    }
    out += '\n';
  }

  formats::TimeZone zone_;
  OutputOptions options_;
  /// The cells in a line, or 0 for any number.
  std::size_t room_;
  bool is_plain_;
  bool is_vertical_;
  std::vector<Column> columns_;
  std::size_t widest_heading_ = 0;
  std::vector<std::size_t> widths_;
};

}  // namespace

std::uint64_t print_table(execution::Result& result, const OutputOptions& options) {
  const auto table = std::make_shared<Table>(result, options);
  const std::size_t rows_measured = result.is_live || !table->has_borders() ? 1 : 1000;
  std::uint64_t count = 0;
  std::vector<Block> first_rows;
  while (count < rows_measured) {
    const std::optional<formats::RowsView> rows = result.rows->next();
    if (!rows) break;
    table->print_cells(*rows, 0, rows->size, first_rows.emplace_back());
    count += rows->size;
  }
  Printout text;
  table->begin(std::exchange(first_rows, {}), text);
  if (count >= rows_measured) {
    write_output(std::exchange(text, {}).view());
    for (formats::EncodedRows rows; result.rows->next_encoded(table, rows); count += rows.size) {
      write_output(rows.lanes[0].joined(0, rows.size));
    }
  }
  if (table->has_borders()) table->rule(text);
  write_output(text.view());
  return count;
}

}  // namespace dipper::cli

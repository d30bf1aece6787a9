// The layouts for people to read.
#include "cli/table_printer.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "cli/terminal.h"
#include "cli/terminal_text.h"
#include "formats/text/printing.h"

namespace dipper::cli {
namespace {

using Cells = std::vector<std::string>;

class TablePrinter final : public formats::RowPrinter {
 public:
  TablePrinter(const execution::Result& result, const OutputOptions& options)
      : result_(result),
        options_(options),
        room_(options.max_width > 0 ? options.max_width : terminal_width(STDOUT_FILENO)),
        is_vertical_(options.layout == Layout::Vertical) {
    std::set<std::string_view> names;
    for (const Field& column : result.columns) names.insert(column.name);
    // Hive puts the table's name before each column's, which a screen has no room for.
    const bool shortens = room_ > 0 && names.size() == result.columns.size();
    for (std::size_t column = 0; column < result.columns.size(); ++column) {
      headings_.push_back(harmless(shortens ? result.columns[column].name : result.headings[column]));
    }
  }

  /// The first rows fix the columns' widths, so that the rest can stream.
  void add(const formats::RowsView& rows, std::string& out) override {
    constexpr std::size_t kRowsMeasured = 1000;
    for (std::size_t row = 0; row < rows.size; ++row) waiting_.push_back(cells(rows, row));
    if (is_vertical_ || !widths_.empty() || result_.is_live || waiting_.size() >= kRowsMeasured) flush(out);
  }

  void end(std::string& out) override {
    flush(out);
    if (!is_vertical_ && !is_plain()) rule(out);
  }

 private:
  [[nodiscard]] bool is_plain() const { return result_.is_document && room_ > 0; }

  [[nodiscard]] Cells cells(const formats::RowsView& rows, std::size_t row) const {
    Cells texts;
    for (const formats::ColumnReader& column : rows.columns) {
      std::string text;
      if (!options_.null_as_empty || !column.is_null(row)) formats::print_value(text, column, row, result_.zone);
      texts.push_back(harmless(text));
    }
    return texts;
  }

  void flush(std::string& out) {
    if (widths_.empty() && !is_vertical_ && !is_plain()) start(out);
    for (const Cells& row : std::exchange(waiting_, {})) {
      if (is_plain()) {
        out += row[0] + '\n';
      } else {
        is_vertical_ ? record(row, out) : line(row, out);
      }
    }
  }

  void start(std::string& out) {
    constexpr std::size_t kMaxWidth = 200;
    for (const std::string& heading : headings_) {
      std::size_t width = options_.header ? display_width(heading) : 0;
      for (const Cells& row : waiting_) width = std::max(width, display_width(row[widths_.size()]));
      widths_.push_back(std::min(width, room_ > 0 ? room_ : kMaxWidth));
    }
    is_vertical_ = room_ > 0 && !fit();
    if (is_vertical_) return;
    rule(out);
    if (!options_.header) return;
    line(headings_, out, /*is_heading=*/true);
    if (!waiting_.empty()) rule(out);
  }

  /// Narrows the widest columns that hold no numbers. False if they would be too narrow to read.
  bool fit() {
    constexpr std::size_t kNarrowest = 12;
    const std::size_t borders = (3 * widths_.size()) + 1;
    if (borders > room_) return false;
    for (std::size_t most = std::ranges::max(widths_); std::reduce(widths_.begin(), widths_.end(), borders) > room_;) {
      if (most-- <= kNarrowest) return false;
      for (std::size_t column = 0; column < widths_.size(); ++column) {
        if (!result_.columns[column].type.is_numeric()) widths_[column] = std::min(widths_[column], most);
      }
    }
    return true;
  }

  void rule(std::string& out) const {
    for (const std::size_t width : widths_) out.append("+").append(width + 2, '-');
    out += "+\n";
  }

  /// On a screen a value goes on in the lines below. Elsewhere it pushes its line out.
  void line(const Cells& row, std::string& out, bool is_heading = false) const {
    std::vector<std::string_view> rests(row.begin(), row.end());
    do {
      for (std::size_t column = 0; column < rests.size(); ++column) {
        const bool is_number = result_.columns[column].type.is_numeric();
        const std::string_view part =
            room_ > 0 && !is_number ? fitting_start(rests[column], widths_[column]) : rests[column];
        rests[column].remove_prefix(part.size());
        const std::string padding(widths_[column] - std::min(widths_[column], display_width(part)), ' ');
        const std::string text = is_heading ? styled(STDOUT_FILENO, Style::Bold, part) : std::string(part);
        out += "| " + (is_number ? padding + text : text + padding) + " ";
      }
      out += "|\n";
    } while (!std::ranges::all_of(rests, &std::string_view::empty));
  }

  void record(const Cells& row, std::string& out) const {
    const std::size_t width = display_width(std::ranges::max(headings_, {}, display_width)) + 2;
    for (std::size_t column = 0; column < row.size(); ++column) {
      out.append(headings_[column]).append(width - display_width(headings_[column]), ' ').append(row[column]) += '\n';
    }
    out += '\n';
  }

  const execution::Result& result_;
  const OutputOptions& options_;
  /// The cells in a line, or 0 for any number.
  std::size_t room_;
  bool is_vertical_;
  Cells headings_;
  std::vector<Cells> waiting_;
  std::vector<std::size_t> widths_;
};

}  // namespace

std::unique_ptr<formats::RowPrinter> make_table_printer(const execution::Result& result, const OutputOptions& options) {
  return std::make_unique<TablePrinter>(result, options);
}

}  // namespace dipper::cli

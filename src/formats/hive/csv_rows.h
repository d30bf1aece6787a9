#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// The syntax of CSV: RFC 4180, and the forms that stray from it in a way that can be told.
namespace dipper::formats {

/// Each mark is one or more bytes.
struct CsvMarks {
  std::string separator;
  std::string quote = "\"";
  /// Makes the next mark plain text. If empty, a quote is escaped only by doubling it.
  std::string escape;
  /// Whether a row that breaks RFC 4180 is read again with a backslash for the escape.
  bool tries_backslash = true;
};

/// Appends a field, in quotes if it needs them or if `is_quoted`.
void write_csv_field(std::string_view text, const CsvMarks& marks, bool is_quoted, std::string& out);

/// Finds rows and their fields. Not thread-safe.
class CsvRows {
 public:
  struct Cell {
    /// Without the quotes around it.
    std::string_view raw;
    bool is_quoted;
    bool has_escapes;
  };

  /// `width` is the number of fields that a row should have.
  CsvRows(CsvMarks marks, std::size_t width);

  [[nodiscard]] const CsvMarks& marks() const { return marks_; }
  /// Puts `separator` in the place of the marks' own.
  static CsvRows with_separator(CsvMarks marks, std::string_view separator, std::size_t width) {
    marks.separator = separator;
    return {std::move(marks), width};
  }

  /// Cuts one row, after which only line breaks may follow. Returns why it is no row, or else an empty text.
  std::string_view cut(std::string_view value);
  /// The fields of the last cut, but no more than the width.
  [[nodiscard]] std::span<const Cell> cells() const { return cells_; }
  /// How many fields the last cut found.
  [[nodiscard]] std::size_t count() const { return count_; }
  /// The view is valid until the next call.
  std::string_view text_of(const Cell& cell) { return cell.has_escapes ? unescaped(cell) : cell.raw; }

  /// Whether the line is a row, whatever follows it. kReadPadding readable bytes must follow the line.
  [[nodiscard]] bool is_whole_row(std::string_view line) const;

  /// Whether the line ends inside a quoted field.
  [[nodiscard]] bool is_open(std::string_view line) const;

  /// How far a row reaches.
  struct Reach {
    /// Up to the line break that ends the row. Empty if there is no such row.
    std::optional<std::size_t> size;
    /// Whether more of the text could change the answer.
    bool wants_more = false;
  };
  /// The row with which `text` begins. `is_all` says that nothing follows the text.
  [[nodiscard]] Reach row_in(std::string_view text, bool is_all) const;
  /// The rest of a row, supposing that `text` begins inside a quoted field.
  [[nodiscard]] Reach rest_of_row_in(std::string_view text, bool is_all) const;

 private:
  class Scanner;
  struct Scan;
  struct Reading;

  [[nodiscard]] Scan scan(std::string_view text, const Reading& reading, std::vector<Cell>* cells = nullptr) const;
  [[nodiscard]] bool prefers_backslash(const Scan& plain, const Scan& escaped) const;
  [[nodiscard]] bool is_near_end(const Scan& scan, std::string_view text) const;
  std::string_view cut_unusual(std::string_view value, const Scan& plain);
  std::string_view unescaped(const Cell& cell);

  CsvMarks marks_;
  std::size_t width_;
  /// For each byte, whether a mark or a line break begins with it.
  std::vector<std::uint8_t> is_special_;
  std::vector<Cell> cells_;
  std::size_t count_ = 0;
  /// The escape by which the last row was cut.
  std::string_view escape_;
  std::string text_;
};

}  // namespace dipper::formats

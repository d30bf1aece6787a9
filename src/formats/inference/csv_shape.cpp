#include "formats/inference/csv_shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/strings/text.h"
#include "formats/inference/csv_header.h"
#include "settings/paths.h"

namespace dipper::formats::inference {
namespace {

constexpr std::size_t kShapeRows = 100;
constexpr std::size_t kMaxTitleRows = 20;
constexpr std::size_t kMaxCsvColumns = 10'000;
/// Of two that fit equally well the earlier wins, since values hold commas more often than tabs or semicolons.
constexpr std::string_view kCandidateSeparators = "\x01\t;,|";
constexpr std::string_view kNoSeparator = "\x1F";

std::size_t filled_count(const Cells& cells) { return cells.size() - std::ranges::count(cells, std::string()); }

/// How many fields there are up to the last one that is not empty.
std::size_t filled_extent(const Cells& cells) {
  return cells.rend() - std::ranges::find_if_not(cells.rbegin(), cells.rend(), &std::string::empty);
}

/// A file's first rows that hold anything, as one separator cuts them.
struct FirstRows {
  FirstRows(std::string_view start, std::size_t offset, bool is_all, std::string_view mark) : separator(mark) {
    CsvRows cutter({separator}, kMaxCsvColumns + 1);
    for (bool is_after_gap = false; offset < start.size() && cells.size() < kShapeRows;) {
      const std::string_view rest = start.substr(offset);
      const std::size_t line_size = std::min(rest.find_first_of("\r\n"), rest.size());
      const std::string_view row = rest.substr(0, cutter.row_in(rest, is_all).size.value_or(line_size));
      if (row.size() == rest.size() && !is_all) break;
      offset += std::min(row.size() + (rest.substr(row.size()).starts_with("\r\n") ? 2 : 1), rest.size());
      Cells fields;
      if (cutter.cut(row).empty()) {
        for (const CsvRows::Cell& cell : cutter.cells()) fields.emplace_back(trim(cutter.text_of(cell)));
      } else {
        fields.emplace_back(row);
      }
      const bool is_empty = filled_count(fields) == 0;
      if (!is_empty) {
        cells.push_back(std::move(fields));
        texts.push_back(row);
        ends.push_back(offset);
        follows_gap.push_back(is_after_gap);
      }
      is_after_gap = is_empty;
    }
    count_widths();
  }

  void count_widths() {
    std::map<std::size_t, std::size_t> rows_by_width;
    for (const Cells& row : cells) {
      if (row.size() > 1) ++rows_by_width[row.size()];
    }
    std::size_t most = 0;
    for (const auto& [fields, rows] : rows_by_width) {
      score += rows;
      if (rows <= most) continue;
      most = rows;
      width = fields;
    }
    const bool cuts_first = score > 0 && cells[0].size() > 1 && (score > 1 || cells.size() <= 3);
    score =
        cuts_first || (most > 1 && 2 * most >= cells.size() - std::min(cells.size(), title_rows())) ? score + most : 0;
  }

  /// How many rows at the top fill too few of the columns to be a header.
  [[nodiscard]] std::size_t title_rows() const {
    std::size_t filled = 0;
    for (const Cells& row : cells) filled = std::max(filled, std::min(width, filled_extent(row)));
    const auto is_full = [&](const Cells& row) {
      return row.size() >= filled && (filled_extent(row) >= filled || 2 * filled_count(row) > filled);
    };
    const std::size_t count = std::ranges::find_if(cells, is_full) - cells.begin();
    return count <= kMaxTitleRows && count < cells.size() ? count : 0;
  }

  [[nodiscard]] Heading heading_at(std::size_t row) const { return judge_header(std::span(cells).subspan(row)); }

  std::string separator;
  std::vector<Cells> cells;
  std::vector<std::string_view> texts;
  /// For each row, the offset after its line break, and whether an empty row comes before it.
  std::vector<std::size_t> ends;
  std::vector<bool> follows_gap;
  /// The commonest number of fields in the rows that the separator cuts.
  std::size_t width = 1;
  /// Grows with the rows that the separator cuts, and cuts alike. 0 if it seems to be no separator.
  std::size_t score = 0;
};

/// The row of the header, if a title stands above it. Otherwise 0.
std::size_t header_below_title(const FirstRows& rows) {
  if (rows.width == 1) {
    // One column has no empty fields that would give a title away.
    for (std::size_t row = 1; row + 1 < rows.cells.size() && row <= 3; ++row) {
      const std::string& top = rows.cells[0][0];
      const bool is_phrase = top.find_first_of(" #`") != std::string::npos && !is_usual_heading(top);
      const bool is_set_off = rows.follows_gap[row] || (is_phrase && is_usual_heading(rows.cells[row][0]));
      if (is_set_off && rows.heading_at(row) == Heading::Yes) return row;
    }
    return 0;
  }
  const std::size_t row = rows.title_rows();
  const Heading heading = row == 0 ? Heading::No : rows.heading_at(row);
  const bool is_set_off = rows.follows_gap[row] || (rows.width > 2 && filled_count(rows.cells[0]) == 1);
  return heading == Heading::Yes || (heading == Heading::Perhaps && is_set_off) ? row : 0;
}

std::string given_separator(const Properties& settings) {
  std::string given = settings::kPathSeparator.find(settings).value_or("");
  if (given == "\\t" || equals_ignoring_case(given, "tab")) return "\t";
  if (equals_ignoring_case(given, "space")) return " ";
  if (equals_ignoring_case(given, "semicolon")) return ";";
  if (given.find_first_of("\"\r\n") == std::string::npos) return given;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be {}", settings::kPathSeparator.key, excerpt(given)),
              Hint{"give the separator without quotes"});
}

/// Finds one file's shape, step by step.
class Sniffer {
 public:
  Sniffer(std::string_view start, bool is_all, const Properties& settings)
      : start_(start), is_all_(is_all), told_header_(settings::kPathHeader.read(settings)), rows_(cut(settings)) {}

  CsvShape shape() {
    shape_.dialect = {.separator = rows_.separator, .is_quoted = true, .has_names = true};
    if (rows_.cells.empty()) {
      if (!is_all_) throw Malformed(fmt::format("has no row in its first {} KiB", kShapeBytes >> 10));
      shape_.first_row = start_.size();
      return shape_;
    }
    const std::size_t top = skip_title();
    const Cells& first = rows_.cells[top];
    const Heading heading = told_header_ == "auto" ? rows_.heading_at(top) : Heading::Yes;
    shape_.has_header = heading != Heading::No && told_header_ != "false";
    if (shape_.has_header) take_header(top, heading);
    const std::size_t width = shape_.has_header ? width_below(top) : std::max(first.size(), rows_.width);
    if (width > kMaxCsvColumns) throw Malformed(fmt::format("has over {} columns", kMaxCsvColumns));
    shape_.names = column_names(shape_.has_header ? first : Cells(), width);
    shape_.dialect.is_padded = first.size() > 1 &&
                               count_fields(rows_.texts[top], rows_.separator + ' ') >= filled_extent(first) &&
                               filled_extent(first) > 1;
    return shape_;
  }

 private:
  FirstRows cut(const Properties& settings) {
    std::string separator = given_separator(settings);
    const std::string_view line = start_.substr(0, start_.find_first_of("\r\n"));
    if (const std::optional<std::string> announced = announced_separator(line)) {
      shape_.first_row = line.size();
      if (separator.empty()) separator = *announced;
    }
    is_separator_told_ = !separator.empty();
    if (is_separator_told_) return cut_at(separator);
    std::optional<FirstRows> best;
    for (const char& candidate : kCandidateSeparators) {
      if (start_.find(candidate) == std::string_view::npos) continue;
      if (FirstRows rows = cut_at({&candidate, 1}); rows.score > (best ? best->score : 0)) best = std::move(rows);
    }
    if (!best) return cut_at(kNoSeparator);
    if (best->cells[0].size() > 1 || header_below_title(*best) > 0) return std::move(*best);
    shape_.remark = fmt::format(
        "the first row, {}, has one field, so each line is one value; if that row is a title, SET {} to the separator",
        excerpt(best->texts[0]), settings::kPathSeparator.key);
    return cut_at(kNoSeparator);
  }

  [[nodiscard]] FirstRows cut_at(std::string_view separator) const {
    return {start_, shape_.first_row, is_all_, separator};
  }

  /// Returns the first row that is no title.
  std::size_t skip_title() {
    std::size_t top = told_header_ == "false" ? 0 : header_below_title(rows_);
    if (top == 0 && is_separator_told_ && rows_.cells[0].size() == 1 && rows_.score > 0) top = rows_.title_rows();
    if (top == 0) return top;
    shape_.first_row = rows_.ends[top - 1];
    shape_.remark = fmt::format("the lines above {} are skipped as a title", excerpt(rows_.texts[top]));
    return top;
  }

  void take_header(std::size_t row, Heading heading) {
    shape_.first_row = rows_.ends[row];
    // A value of a single column may equal its heading.
    if (heading == Heading::Yes && (rows_.width > 1 || is_usual_heading(rows_.cells[row][0]))) {
      shape_.header = rows_.texts[row];
    }
    if (heading == Heading::Yes || !shape_.remark.empty()) return;
    shape_.remark = fmt::format("the first row, {}, is taken for the header; SET {}=false reads it as data",
                                excerpt(rows_.texts[row]), settings::kPathHeader.key);
  }

  /// Spreadsheets pad rows with empty fields, which make no columns.
  [[nodiscard]] std::size_t width_below(std::size_t header) const {
    std::size_t width = 0;
    for (const Cells& row : std::span(rows_.cells).subspan(header)) width = std::max(width, filled_extent(row));
    return std::min(width, rows_.cells[header].size());
  }

  std::string_view start_;
  bool is_all_;
  std::string_view told_header_;
  bool is_separator_told_ = false;
  CsvShape shape_;
  FirstRows rows_;
};

}  // namespace

bool CsvShape::is_filler(std::string_view row) const {
  if (row.starts_with(kByteOrderMark)) row.remove_prefix(kByteOrderMark.size());
  if (row == header) return true;
  while (!row.empty()) {
    std::size_t size = is_space(row[0]) ? 1 : 0;
    if (row[0] == dialect.separator[0] && row.starts_with(dialect.separator)) size = dialect.separator.size();
    if (row.starts_with(R"("")") && !row.starts_with(R"(""")") && names.size() > 1) size = 2;
    if (size == 0) return false;
    row.remove_prefix(size);
  }
  return true;
}

CsvShape shape_of_csv(std::string_view start, bool is_all, const Properties& settings) {
  return Sniffer(start.substr(0, kShapeBytes), is_all && start.size() <= kShapeBytes, settings).shape();
}

bool begins_as_json(std::string_view start) {
  const auto take = [&](char mark) {
    start.remove_prefix(std::min(start.find_first_not_of(kWhitespace), start.size()));
    if (!start.starts_with(mark)) return false;
    start.remove_prefix(1);
    return true;
  };
  return (take('[') && take(']')) || (take('{') && (take('"') || take('}')));
}

}  // namespace dipper::formats::inference

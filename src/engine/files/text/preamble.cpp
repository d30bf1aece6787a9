#include "engine/files/text/preamble.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/strings/text.h"
#include "engine/files/text/advice.h"
#include "engine/files/text/framing.h"
#include "engine/files/text/header.h"
#include "engine/files/text/sniffing.h"
#include "settings/text_files.h"

namespace dipper::engine::duck {
namespace {

/// The next few lines, which stay untaken. They are valid until the window is read again.
std::vector<std::string_view> lines_ahead(lake::Window& window) {
  constexpr std::size_t kMostLines = 20;
  constexpr std::size_t kMostBytes = std::size_t{128} << 10;
  std::string_view text = window.peek(kMostBytes).substr(0, kMostBytes);
  std::vector<std::string_view> lines;
  while (!text.empty() && lines.size() < kMostLines) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (line.size() == kMostBytes) break;
    if (!line.empty()) lines.push_back(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

/// Reads the preamble of a file whose fields are separated.
class PreambleReader {
 public:
  PreambleReader(lake::Lines& lines, const lake::Layout& layout, const TextOptions& options, Preamble& preamble)
      : lines_(lines),
        layout_(layout),
        options_(options),
        format_(*options.separated()),
        matcher_(format_),
        preamble_(preamble) {}

  void read(const std::string& path) {
    const bool is_announced = read_separator();
    if (options_.header_lines == 0) return look_for_undeclared_header();
    // A count of 1 means the header, whether or not a `sep=` line comes first. A larger count includes that line.
    TextHeader header = take_header(options_.header_lines - (is_announced && options_.header_lines > 1 ? 1 : 0));
    if (header.matches < width()) take_later_header(header);
    if (header.matches > 0) {
      preamble_.dialect = header.dialect;
    } else if (is_announced && options_.header_lines == 1) {
      preamble_.remark =
          fmt::format("the line {} is skipped as the header, though it names no column", excerpt(header.line));
    }
    if (options_.header_match != TextOptions::HeaderMatch::Position) place_fields(header, path);
  }

 private:
  [[nodiscard]] std::size_t width() const { return layout_.columns.size(); }

  /// True if the file has a `sep=` line.
  bool read_separator() {
    const std::vector<std::string_view> ahead = lines_ahead(lines_.window());
    preamble_.dialect = {std::string(format_.separator_in(ahead)), format_.is_quoted().value_or(false)};
    const bool may_announce = (width() > 1 || options_.syntax == TextOptions::Syntax::Csv) && !ahead.empty();
    const std::optional<std::string> announced = may_announce ? formats::announced_separator(ahead[0]) : std::nullopt;
    if (!announced) return false;
    preamble_.dialect.separator = *announced;
    take_through(ahead[0]);
    return true;
  }

  /// The line must be one of `lines_ahead`.
  void take_through(std::string_view line) { lines_.next(&line.back() - lines_.window().bytes().data()); }

  void look_for_undeclared_header() {
    const std::vector<std::string_view> ahead = lines_ahead(lines_.window());
    preamble_.has_undeclared_header =
        width() > 1 && !ahead.empty() && matcher_.match(ahead[0], preamble_.dialect).matches == width();
  }

  /// Takes the rows, and returns the last of those that name the most columns.
  TextHeader take_header(std::int64_t count) {
    const formats::FileDialect& dialect = preamble_.dialect;
    const std::unique_ptr<Framing> framing = framing_of(options_, dialect, width());
    TextHeader best;
    for (; count > 0; --count) {
      const std::optional<TextRow> row = framing->next(lines_);
      if (!row) break;
      if (TextHeader header = matcher_.match(row->text, dialect); header.matches >= best.matches) {
        best = std::move(header);
      }
    }
    return best;
  }

  /// A title or a comment may stand where the table expects the header.
  void take_later_header(TextHeader& header) {
    if (width() == 1) return;
    for (const std::string_view line : lines_ahead(lines_.window())) {
      TextHeader later = matcher_.match(line, preamble_.dialect);
      if (later.matches < width()) continue;
      preamble_.remark = fmt::format(
          "the header comes later than skip.header.line.count says, so the lines above {} are skipped", excerpt(line));
      header = std::move(later);
      return take_through(line);
    }
  }

  void place_fields(const TextHeader& header, const std::string& path) {
    if (header.matches + header.strangers == 0) return;
    bool is_moved = false;
    for (std::size_t field = 0; field < header.columns.size(); ++field) {
      is_moved |= header.columns[field].value_or(field) != field;
    }
    const bool is_told = options_.header_match == TextOptions::HeaderMatch::Name;
    preamble_.dialect.has_names = header.matches > 0;
    if (!is_moved && !is_told) {
      if (header.matches > 0) preamble_.columns.resize(std::max(width(), header.columns.size()));
      return;
    }
    const bool is_clear = header.matches == width() || header.strangers == 0;
    if (header.matches == 0 || (!is_clear && !is_told)) refuse(header, path);
    preamble_.columns = header.columns;
    for (std::size_t column = 0; header.matches < width() && preamble_.remark.empty(); ++column) {
      if (std::ranges::count(header.columns, std::optional(column)) > 0) continue;
      preamble_.remark = fmt::format("the header lacks `{}`, which reads as NULL", layout_.columns[column].name);
    }
  }

  [[noreturn]] void refuse(const TextHeader& header, const std::string& path) const {
    const std::string by_position =
        statement_to_set(layout_, settings::kHeaderMatch.key, "position") + " takes the fields in their order";
    if (header.matches == 0) {
      throw lake::unreadable_text(path, fmt::format("names no column in its header, {}", excerpt(header.line)),
                                  Hint{by_position});
    }
    throw lake::unreadable_text(
        path,
        fmt::format("has the header {}, which names only some of the columns, and in other places",
                    excerpt(header.line)),
        Hint{by_position + ", and 'name' takes them by name"});
  }

  lake::Lines& lines_;
  const lake::Layout& layout_;
  const TextOptions& options_;
  const formats::SeparatedFormat& format_;
  HeaderMatcher matcher_;
  Preamble& preamble_;
};

}  // namespace

Preamble read_preamble(lake::Lines& lines, const std::string& path, const lake::Layout& layout,
                       const TextOptions& options) {
  if (options.is_sniffed && options.separated() != nullptr) return sniffed_preamble(lines, path, layout);
  Preamble preamble;
  for (std::size_t column = 0; column < layout.columns.size(); ++column) preamble.columns.emplace_back(column);
  if (options.separated() != nullptr) {
    PreambleReader(lines, layout, options, preamble).read(path);
  } else {
    for (std::int64_t line = 0; line < options.header_lines; ++line) lines.next();
  }
  return preamble;
}

}  // namespace dipper::engine::duck

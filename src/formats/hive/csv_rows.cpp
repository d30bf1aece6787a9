#include "formats/hive/csv_rows.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "common/strings/text.h"
#include "formats/simd/find_bytes.h"

namespace dipper::formats {
namespace {

constexpr std::string_view kBackslash = "\\";
constexpr std::string_view kLineBreaks = "\r\n";
/// How many fields with line breaks a row may have beyond its width. This keeps the search for a row's end linear.
constexpr std::size_t kMaxExtraBrokenFields = 32;

bool has_part(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool has_line_break(std::string_view text) {
  return text.find('\n') != std::string_view::npos || text.find('\r') != std::string_view::npos;
}

/// The size of the mark that `text` begins with, if an escape makes that mark plain. Otherwise 0.
std::size_t escapable_size(std::string_view text, const CsvMarks& marks, std::string_view escape) {
  for (const std::string_view mark : {std::string_view(marks.quote), escape, std::string_view(marks.separator)}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

}  // namespace

struct CsvRows::Reading {
  std::string_view escape;
  /// Whether a single quote inside a quoted field is text, unless the field could end there.
  bool takes_inner_quotes = false;
  bool starts_quoted = false;
};

struct CsvRows::Scan {
  enum class Flaw : std::uint8_t { None, Unclosed, TextAfterQuote, MoreRows };

  [[nodiscard]] bool is_row() const { return flaw == Flaw::None; }
  [[nodiscard]] bool is_clean() const { return is_row() && !has_stray_quotes; }

  Flaw flaw = Flaw::None;
  /// Where the scan stopped.
  std::size_t size = 0;
  std::size_t fields = 0;
  /// Whether a field that is not quoted holds a quote, such as an inch mark.
  bool has_stray_quotes = false;
};

/// Walks one row by one reading.
class CsvRows::Scanner {
 public:
  Scanner(const CsvRows& rows, std::string_view text, const Reading& reading)
      : rows_(rows), marks_(rows.marks_), text_(text), reading_(reading) {}

  Scan run(std::vector<Cell>* cells) {
    std::size_t broken_fields = 0;
    for (bool is_open = reading_.starts_quoted;; is_open = false) {
      const Cell cell = is_open || open_quote() ? quoted_cell() : bare_cell();
      if (++scan_.fields <= rows_.width_) {
        if (cells != nullptr) cells->push_back(cell);
      } else if (cell.is_quoted && has_line_break(cell.raw) && ++broken_fields > kMaxExtraBrokenFields) {
        scan_.flaw = Scan::Flaw::Unclosed;
      }
      if (!scan_.is_row() || !accept(marks_.separator)) break;
    }
    scan_.size = at_;
    return scan_;
  }

 private:
  [[nodiscard]] bool is_at(std::string_view mark, std::size_t at) const {
    return at < text_.size() && !mark.empty() && text_[at] == mark[0] &&
           (mark.size() == 1 || text_.substr(at).starts_with(mark));
  }

  bool accept(std::string_view mark) {
    if (!is_at(mark, at_)) return false;
    at_ += mark.size();
    return true;
  }

  [[nodiscard]] bool ends_field(std::size_t at) const {
    return at == text_.size() || is_at(marks_.separator, at) || text_[at] == '\n' || text_[at] == '\r';
  }

  [[nodiscard]] std::size_t after_spaces() const {
    std::size_t at = at_;
    while (is_at(" ", at) && !is_at(marks_.separator, at)) ++at;
    return at;
  }

  bool open_quote() {
    const std::size_t at = after_spaces();
    if (!is_at(marks_.quote, at)) return false;
    at_ = at + marks_.quote.size();
    return true;
  }

  bool accept_escape() {
    if (!accept(reading_.escape)) return false;
    at_ += escapable_size(text_.substr(at_), marks_, reading_.escape);
    return true;
  }

  Cell bare_cell() {
    const std::size_t begin = at_;
    bool has_escapes = false;
    while (true) {
      const auto is_special = [table = rows_.is_special_.data()](unsigned char c) { return table[c] != 0; };
      at_ = std::find_if(text_.begin() + at_, text_.end(), is_special) - text_.begin();
      if (ends_field(at_)) return {text_.substr(begin, at_ - begin), false, has_escapes};
      if (accept_escape()) {
        has_escapes = true;
        continue;
      }
      scan_.has_stray_quotes |= is_at(marks_.quote, at_++);
    }
  }

  void go_to_quote_or_escape() {
    if (reading_.escape.empty()) {
      at_ = std::min(text_.find(marks_.quote[0], at_), text_.size());
      return;
    }
    while (at_ < text_.size() && text_[at_] != marks_.quote[0] && text_[at_] != reading_.escape[0]) ++at_;
  }

  Cell quoted_cell() {
    const std::size_t begin = at_;
    bool has_escapes = false;
    for (go_to_quote_or_escape(); at_ < text_.size(); go_to_quote_or_escape()) {
      const std::size_t end = at_;
      if (!accept(marks_.quote)) {
        has_escapes = true;
        if (!accept_escape()) ++at_;
      } else if (accept(marks_.quote)) {
        has_escapes = true;
      } else if (at_ = after_spaces(); ends_field(at_)) {
        return {text_.substr(begin, end - begin), true, has_escapes};
      } else if (!reading_.takes_inner_quotes) {
        scan_.flaw = Scan::Flaw::TextAfterQuote;
        return {};
      }
    }
    scan_.flaw = Scan::Flaw::Unclosed;
    return {};
  }

  const CsvRows& rows_;
  const CsvMarks& marks_;
  std::string_view text_;
  const Reading& reading_;
  std::size_t at_ = 0;
  Scan scan_;
};

void write_csv_field(std::string_view text, const CsvMarks& marks, bool is_quoted, std::string& out) {
  const std::string_view escape = marks.escape.empty() ? marks.quote : marks.escape;
  const bool escapes = has_part(text, marks.quote) || has_part(text, escape);
  const bool quotes =
      is_quoted || escapes || text.find(marks.separator[0]) != std::string_view::npos || has_line_break(text);
  if (quotes) out += marks.quote;
  for (; escapes && !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with(marks.quote) || text.starts_with(escape)) out += escape;
    out += text[0];
  }
  out += text;
  if (quotes) out += marks.quote;
}

CsvRows::CsvRows(CsvMarks marks, std::size_t width) : marks_(std::move(marks)), width_(width), is_special_(256) {
  for (const char c : {marks_.separator[0], marks_.quote[0], marks_.escape[0], '\\', '\r', '\n'}) {
    is_special_[static_cast<unsigned char>(c)] = 1;
  }
}

CsvRows::Scan CsvRows::scan(std::string_view text, const Reading& reading, std::vector<Cell>* cells) const {
  if (cells == nullptr) return Scanner(*this, text, reading).run(nullptr);
  cells->clear();
  Scan found = Scanner(*this, text, reading).run(cells);
  if (found.is_row() && text.find_first_not_of(kLineBreaks, found.size) != std::string_view::npos) {
    found.flaw = Scan::Flaw::MoreRows;
  }
  return found;
}

bool CsvRows::prefers_backslash(const Scan& plain, const Scan& escaped) const {
  if (plain.is_clean() || !escaped.is_row()) return false;
  return !plain.is_row() || (escaped.is_clean() && (escaped.fields == width_ || plain.fields != width_));
}

std::string_view CsvRows::cut(std::string_view value) {
  escape_ = marks_.escape;
  const Scan plain = scan(value, {escape_}, &cells_);
  count_ = plain.fields;
  return plain.is_clean() && count_ <= width_ ? std::string_view() : cut_unusual(value, plain);
}

std::string_view CsvRows::cut_unusual(std::string_view value, const Scan& plain) {
  std::vector<Cell> cells;
  const auto choose = [&](const Scan& chosen, std::string_view escape) {
    cells_ = std::move(cells);
    count_ = chosen.fields;
    escape_ = escape;
    return std::string_view();
  };
  if (marks_.tries_backslash && has_part(value, kBackslash)) {
    const Scan escaped = scan(value, {kBackslash}, &cells);
    if (prefers_backslash(plain, escaped)) return choose(escaped, kBackslash);
    if (plain.is_row() && plain.fields > width_ && escaped.is_row() && escaped.fields == width_) {
      return R"(there are too many fields, unless a backslash escapes a separator; set escapeChar to '\\' if it does, )"
             R"(or to '"' if it is text)";
    }
  }
  if (plain.is_row()) return {};
  if (plain.flaw == Scan::Flaw::MoreRows) return "the value holds more than one CSV row";
  if (plain.flaw == Scan::Flaw::Unclosed) return "a quote in the value is not closed";
  const Scan loose = scan(value, {.escape = marks_.escape, .takes_inner_quotes = true}, &cells);
  if (loose.is_row() && loose.fields == width_) return choose(loose, marks_.escape);
  return "text follows the quote that closes a field";
}

std::string_view CsvRows::unescaped(const Cell& cell) {
  text_.clear();
  for (std::string_view rest = cell.raw; !rest.empty();) {
    std::size_t skipped = 0;
    std::size_t kept = 1;
    if (!escape_.empty() && rest.starts_with(escape_)) {
      const std::size_t mark = escapable_size(rest.substr(escape_.size()), marks_, escape_);
      if (mark > 0) std::tie(skipped, kept) = std::pair(escape_.size(), mark);
    } else if (cell.is_quoted && rest.starts_with(marks_.quote) &&
               rest.substr(marks_.quote.size()).starts_with(marks_.quote)) {
      skipped = kept = marks_.quote.size();
    }
    text_ += rest.substr(skipped, kept);
    rest.remove_prefix(skipped + kept);
  }
  return text_;
}

bool CsvRows::is_whole_row(std::string_view line) const {
  if (line.find(marks_.quote[0]) == std::string_view::npos) return true;
  const bool has_usual_marks = marks_.separator.size() == 1 && marks_.quote == "\"" && marks_.escape.empty();
  return (has_usual_marks && cut_plain_row(line, marks_.separator[0], {}).is_plain) ||
         scan(line, {marks_.escape}).is_clean();
}

bool CsvRows::is_open(std::string_view line) const { return scan(line, {marks_.escape}).flaw == Scan::Flaw::Unclosed; }

/// Whether the scan may have stopped only because the text ends, perhaps within a mark.
bool CsvRows::is_near_end(const Scan& scan, std::string_view text) const {
  return scan.size + std::max(marks_.separator.size(), marks_.quote.size()) > text.size();
}

CsvRows::Reach CsvRows::row_in(std::string_view text, bool is_all) const {
  bool wants_more = false;
  const auto read = [&](std::string_view escape) {
    Scan found = scan(text, {escape});
    if (is_all || !is_near_end(found, text)) return found;
    wants_more = true;
    found.flaw = Scan::Flaw::Unclosed;
    return found;
  };
  Scan chosen = read(marks_.escape);
  if (marks_.tries_backslash && !chosen.is_clean()) {
    if (const Scan escaped = read(kBackslash); prefers_backslash(chosen, escaped)) chosen = escaped;
  }
  return {chosen.is_row() ? std::optional(chosen.size) : std::nullopt, wants_more};
}

CsvRows::Reach CsvRows::rest_of_row_in(std::string_view text, bool is_all) const {
  if (text.find(marks_.quote[0]) == std::string_view::npos) return {std::nullopt, !is_all};
  Reach reach;
  for (const std::string_view escape : {std::string_view(marks_.escape), kBackslash}) {
    const Scan found = scan(text, {.escape = escape, .starts_quoted = true});
    if (!is_all && is_near_end(found, text)) {
      reach.wants_more = true;
    } else if (found.is_row()) {
      return {found.size};
    }
    if (!marks_.tries_backslash) break;
  }
  return reach;
}

}  // namespace dipper::formats

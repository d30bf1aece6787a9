#include "hiveql/script.h"

#include <algorithm>
#include <tuple>

#include "common/strings/text.h"
#include "hiveql/lexer.h"
#include "hiveql/limits.h"

namespace dipper::hiveql {

std::pair<std::size_t, std::size_t> ScriptStatement::place_of(Position position) const {
  const LinePlace place = place_in(trim_end(text), position.offset);
  return {line + place.lines, (place.lines > 0 ? 1 : column) + place.characters};
}

std::optional<ScriptStatement> ScriptReader::next() {
  for (bool more = true; more;) {
    ScriptStatement statement{.line = line_, .column = column_};
    more = take_statement(statement.text);
    const std::size_t start = skip_blanks(statement.text, 0);
    if (start == statement.text.size()) continue;
    // Leading blank lines and comments go, but the first line keeps its indentation.
    const std::size_t line_start = statement.text.rfind('\n', start) + 1;
    const bool only_indented = statement.text.find_first_not_of(" \t", line_start) == start;
    const std::size_t kept = only_indented && line_start > 0 ? line_start : start;
    std::tie(statement.line, statement.column) = statement.place_of({kept});
    statement.text.erase(0, kept);
    return statement;
  }
  return std::nullopt;
}

bool ScriptReader::take(std::string& text) {
  int c = input_.sbumpc();
  if (c == std::streambuf::traits_type::eof()) return false;
  if (c == '\r' && quoting_ == Quoting::Hive) {
    if (input_.sgetc() == '\n') input_.sbumpc();
    c = '\n';
  }
  if (c == '\n') ++line_;
  if ((c & 0xC0) != 0x80) column_ = c == '\n' ? 1 : column_ + 1;
  if (text.size() > kMaxStatementBytes) throw statement_too_long();
  text += static_cast<char>(c);
  if (text == "\xFF\xFE" || text == "\xFE\xFF") {
    throw Error(ErrorCode::Syntax, "the script is saved as UTF-16", Hint{"save it as UTF-8"});
  }
  return true;
}

void ScriptReader::take_until(std::string& text, std::string_view closing, bool skips_escaped) {
  const std::size_t start = text.size();
  while (take(text) && !std::string_view(text).substr(start).ends_with(closing)) {
    if (skips_escaped && text.back() == '\\') take(text);
  }
}

bool ScriptReader::has_escapes(std::string_view text) {
  if (quoting_ == Quoting::Hive) return text.back() != '`';
  if (text.back() != '\'') return false;
  text.remove_suffix(1);
  // A doubled quote reads as the end of one string and the start of another.
  if (text.ends_with('\'')) return had_escapes_;
  const bool follows_word = text.size() > 1 && is_word_character(text[text.size() - 2]);
  return had_escapes_ =
             quoting_ == Quoting::Escaping || ((text.ends_with('e') || text.ends_with('E')) && !follows_word);
}

/// True if a `;` ended it.
bool ScriptReader::take_statement(std::string& text) {
  while (take(text)) {
    const char c = text.back();
    if (c == ';') {
      text.pop_back();
      return true;
    }
    if (c == '\'' || c == '"' || c == '`') {
      take_until(text, {&c, 1}, has_escapes(text));
    } else if (c == '-' && input_.sgetc() == '-') {
      take_until(text, "\n", false);
    } else if (c == '/' && input_.sgetc() == '*') {
      take(text);
      take_until(text, "*/", false);
    }
  }
  return false;
}

}  // namespace dipper::hiveql

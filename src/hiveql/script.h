#pragma once

#include <cstddef>
#include <istream>
#include <optional>
#include <string>
#include <utility>

#include "common/error.h"
#include "hiveql/reading.h"

namespace dipper::hiveql {

/// One statement's text, without its `;` and under Hive's quoting with LF for every line end.
struct ScriptStatement {
  std::string text;
  /// Where in the script the text begins, both from 1. The column counts characters.
  std::size_t line = 1;
  std::size_t column = 1;

  /// The same for a position in the text. One at the very end lies after the last word, not on an empty line.
  [[nodiscard]] std::pair<std::size_t, std::size_t> place_of(Position position) const;
};

/// Cuts a script at each `;` outside strings, names and comments. It reads no further than the statement that it
/// returns, so it suits a pipe or a terminal. The stream must outlive it.
class ScriptReader {
 public:
  explicit ScriptReader(std::istream& input, Quoting quoting = Quoting::Hive)
      : input_(*input.rdbuf()), quoting_(quoting) {}

  /// Empty at the script's end. Throws LimitExceeded, or Syntax if the script is UTF-16.
  std::optional<ScriptStatement> next();
  /// The line that it has reached.
  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  /// Appends the next character to `text`. False at the script's end.
  bool take(std::string& text);
  void take_until(std::string& text, std::string_view closing, bool skips_escaped);
  bool take_statement(std::string& text);
  /// Of the string or name whose opening quote ends the text.
  [[nodiscard]] bool has_escapes(std::string_view text);

  std::streambuf& input_;
  Quoting quoting_;
  std::size_t line_ = 1;
  std::size_t column_ = 1;
  /// Whether the last string of the standard kind had escapes.
  bool had_escapes_ = false;
};

}  // namespace dipper::hiveql

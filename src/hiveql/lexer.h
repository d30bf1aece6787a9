#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/error.h"
#include "common/strings/text.h"
#include "hiveql/reading.h"

namespace dipper::hiveql {

struct Token {
  enum class Kind : std::uint8_t { Word, QuotedName, String, Number, Parameter, Symbol, End };
  Kind kind = Kind::End;
  /// Names and numbers are in lower case. Quotes and escapes are resolved. A parameter has only its digits.
  std::string text;
  Position position;
  /// The offset just past the token.
  std::size_t end = 0;
};

/// Reads tokens on demand, since SET takes the rest of its text raw. Comments and hints are skipped.
/// The text must outlive the lexer.
class Lexer {
 public:
  explicit Lexer(std::string_view text, Quoting quoting = Quoting::Hive) : text_(text), quoting_(quoting) {}

  /// Throws Syntax.
  Token next();

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  Token::Kind read(std::string& text);
  Token::Kind read_word_or_number(std::string& text);
  void read_quoted_name(std::string& text);
  void read_string(std::string& text);
  void read_escape(std::string& text);
  void read_standard_string(std::string& text, bool has_escapes);
  void read_standard_escape(std::string& text);
  void read_symbol(std::string& text);

  std::string_view text_;
  Quoting quoting_;
  std::size_t at_ = 0;
  /// How many `?` it has read.
  std::size_t marks_ = 0;
  /// Whether a `.` here would select a member, and so not begin a number.
  bool after_operand_ = false;
};

constexpr bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

/// The offset of the first byte from `at` that is neither white space nor in a closed comment.
std::size_t skip_blanks(std::string_view text, std::size_t at);

}  // namespace dipper::hiveql

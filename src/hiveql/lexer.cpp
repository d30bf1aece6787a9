#include "hiveql/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "common/strings/text.h"
#include "common/strings/utf8.h"

namespace dipper::hiveql {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

std::optional<char32_t> leading_digits(std::string_view text, std::size_t count, int base) {
  return text.size() < count ? std::nullopt : parse_number<unsigned>(text.substr(0, count), base);
}

void check_encoding(const std::string& text, Position start) {
  if (utf8::repair(text) != text) {
    throw Error(ErrorCode::Syntax, "this text is not UTF-8", Hint{"save the script as UTF-8"}, start);
  }
}

/// The UTF-16 unit of a leading `\uXXXX`.
std::optional<char32_t> unicode_escape(std::string_view text) {
  return text.starts_with("\\u") ? leading_digits(text.substr(2), 4, 16) : std::nullopt;
}

}  // namespace

std::size_t skip_blanks(std::string_view text, std::size_t at) {
  while (at < text.size()) {
    const std::string_view rest = text.substr(at);
    if (is_space(rest[0])) {
      ++at;
    } else if (rest.starts_with(kNoBreakSpace) || rest.starts_with(kByteOrderMark)) {
      at += utf8::prefix(rest, 1).size();
    } else if (rest.starts_with("--")) {
      at += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (rest.starts_with("/*") && rest.find("*/", 2) != std::string_view::npos) {
      at += rest.find("*/", 2) + 2;
    } else {
      break;
    }
  }
  return at;
}

Token Lexer::next() {
  const std::size_t previous_end = at_;
  at_ = skip_blanks(text_, at_);
  if (at_ == text_.size()) return {Token::Kind::End, "", {previous_end}, previous_end};
  after_operand_ = after_operand_ && at_ == previous_end;
  Token token{.position = {at_}};
  token.kind = read(token.text);
  token.end = at_;
  after_operand_ = token.kind != Token::Kind::Symbol || token.text == ")" || token.text == "]";
  return token;
}

Token::Kind Lexer::read(std::string& text) {
  const char first = peek();
  const bool is_standard = quoting_ != Quoting::Hive;
  const bool has_prefix = (first == 'e' || first == 'E') && peek(1) == '\'';
  if (is_standard && (first == '\'' || has_prefix)) {
    at_ += has_prefix ? 1 : 0;
    read_standard_string(text, has_prefix || quoting_ == Quoting::Escaping);
    return Token::Kind::String;
  }
  if (is_standard && first == '$' && is_digit(peek(1))) {
    for (++at_; is_digit(peek()); ++at_) text += peek();
    return Token::Kind::Parameter;
  }
  if (!is_standard && first == '?') {
    ++at_;
    text = std::to_string(++marks_);
    return Token::Kind::Parameter;
  }
  if (is_word_character(first) || (first == '.' && is_digit(peek(1)) && !after_operand_)) {
    return read_word_or_number(text);
  }
  if (first == '`' || (is_standard && first == '"')) {
    read_quoted_name(text);
    return Token::Kind::QuotedName;
  }
  if (first == '\'' || first == '"') {
    read_string(text);
    return Token::Kind::String;
  }
  read_symbol(text);
  return Token::Kind::Symbol;
}

Token::Kind Lexer::read_word_or_number(std::string& text) {
  const std::size_t start = at_;
  const auto skip = [&](bool (*wanted)(char)) {
    while (wanted(peek())) ++at_;
  };
  skip(is_digit);
  const bool has_point = peek() == '.';
  if (has_point) {
    ++at_;
    skip(is_digit);
  }
  const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
  if (at_ > start && (peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
    at_ += 1 + sign;
    skip(is_digit);
  }
  const std::size_t digits = at_ - start;
  skip(is_word_character);
  text = lower(text_.substr(start, at_ - start));

  // A name may begin with digits, unless it then reads as a number.
  constexpr auto kSuffixes = std::to_array<std::string_view>({"", "y", "s", "l", "f", "d", "bd"});
  if (digits > 0 && std::ranges::count(kSuffixes, std::string_view(text).substr(digits)) > 0) {
    return Token::Kind::Number;
  }
  if (!std::ranges::all_of(text, is_word_character)) {
    throw Error(ErrorCode::Syntax, fmt::format("{} is not a number", excerpt(text)), Position{start});
  }
  return Token::Kind::Word;
}

void Lexer::read_quoted_name(std::string& text) {
  const Position start{at_};
  const char quote = peek();
  while (peek() == quote) {
    const std::size_t close = text_.find(quote, at_ + 1);
    if (close == std::string_view::npos) {
      throw Error(ErrorCode::Syntax, fmt::format("this name has no closing {}", quote == '`' ? "backtick" : "quote"),
                  start);
    }
    text += text_.substr(at_ + 1, close - at_ - 1);
    at_ = close + 1;
    if (peek() == quote) text += quote;
  }
  if (text.empty()) throw Error(ErrorCode::Syntax, "a name cannot be empty", start);
  check_encoding(text, start);
  text = lower(text);
}

void Lexer::read_string(std::string& text) {
  const Position start{at_};
  const char quote = text_[at_++];
  while (at_ < text_.size() && peek() != quote) {
    if (peek() == '\\' && at_ + 1 < text_.size()) {
      read_escape(text);
    } else {
      text += text_[at_++];
    }
  }
  if (at_ == text_.size()) {
    throw Error(ErrorCode::Syntax, "this string has no closing quote", Hint{"write a quote inside a string as \\'"},
                start);
  }
  check_encoding(text, start);
  ++at_;
}

void Lexer::read_escape(std::string& text) {
  const std::string_view rest = text_.substr(at_);
  if (const auto unit = unicode_escape(rest)) {
    const char32_t low = unicode_escape(rest.substr(6)).value_or(0);
    const bool pair = *unit >> 10 == 0x36 && low >> 10 == 0x37;
    const char32_t alone = *unit >> 11 == 0x1B ? U'?' : *unit;
    utf8::append(text, pair ? 0x10000 + ((*unit & 0x3FF) << 10) + (low & 0x3FF) : alone);
    at_ += pair ? 12 : 6;
    return;
  }
  if (const auto octal = leading_digits(rest.substr(1), 3, 8); octal && *octal < 0x80) {
    text += static_cast<char>(*octal);
    at_ += 4;
    return;
  }
  constexpr std::string_view kLetters = "0btnrZ";
  constexpr std::array kMeanings{'\0', '\b', '\t', '\n', '\r', '\x1A'};
  const char escaped = rest[1];
  if (escaped == '%' || escaped == '_') text += '\\';  // LIKE needs the backslash.
  const std::size_t letter = kLetters.find(escaped);
  text += letter == std::string_view::npos ? escaped : kMeanings.at(letter);
  at_ += 2;
}

void Lexer::read_standard_string(std::string& text, bool has_escapes) {
  const Position start{at_++};
  while (at_ < text_.size() && (peek() != '\'' || peek(1) == '\'')) {
    if (has_escapes && peek() == '\\' && at_ + 1 < text_.size()) {
      read_standard_escape(text);
    } else {
      text += peek();
      at_ += peek() == '\'' ? 2 : 1;
    }
  }
  if (at_ == text_.size()) {
    throw Error(ErrorCode::Syntax, "this string has no closing quote", Hint{"write a quote inside a string twice"},
                start);
  }
  check_encoding(text, start);
  ++at_;
}

void Lexer::read_standard_escape(std::string& text) {
  if (unicode_escape(text_.substr(at_))) return read_escape(text);
  const char escaped = text_[++at_];
  if (const auto character = escaped == 'U' ? leading_digits(text_.substr(at_ + 1), 8, 16) : std::nullopt) {
    utf8::append(text, *character);
    at_ += 9;
    return;
  }
  const bool is_hex = escaped == 'x';
  const std::string_view digits = text_.substr(at_ + (is_hex ? 1 : 0), is_hex ? 2 : 3);
  unsigned byte = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), byte, is_hex ? 16 : 8);
  if (error == std::errc{}) {
    text += static_cast<char>(byte);
    at_ = end - text_.data();
    return;
  }
  const std::size_t letter = std::string_view("bfnrt").find(escaped);
  text += letter == std::string_view::npos ? escaped : std::string_view("\b\f\n\r\t")[letter];
  ++at_;
}

void Lexer::read_symbol(std::string& text) {
  const std::string_view rest = text_.substr(at_);
  if (rest.starts_with("/*")) throw Error(ErrorCode::Syntax, "this comment has no closing */", Position{at_});
  if (rest.starts_with("${")) {
    throw Error(ErrorCode::Syntax, "this variable has no value",
                Hint{"give it one with SET hivevar:name=value, or --hivevar name=value"}, Position{at_});
  }
  for (const std::string_view symbol : {"<=>", "<=", ">=", "<>", "!=", "==", "||", "::"}) {
    if (text.empty() && rest.starts_with(symbol)) text = symbol;
  }
  if (text.empty() && std::string_view("()[],.:;+-*/%&|^~!=<>").find(rest[0]) != std::string_view::npos) text = rest[0];
  if (text.empty()) {
    throw Error(ErrorCode::Syntax, fmt::format("unexpected character {}", excerpt(utf8::prefix(rest, 1))),
                Hint{"strings need plain ' or \" quotes, and unusual names need backticks"}, Position{at_});
  }
  at_ += text.size();
}

}  // namespace dipper::hiveql

#include "hiveql/token_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "hiveql/limits.h"

namespace dipper::hiveql {
namespace {

/// Never a name. Hive reserves more, but accepting those harms no script.
constexpr auto kReserved = std::to_array<std::string_view>(
    {"all",   "and",   "as",     "between", "by",   "case",   "cast", "distinct", "else", "end",  "exists",
     "false", "from",  "group",  "having",  "in",   "insert", "is",   "join",     "not",  "null", "on",
     "or",    "order", "select", "then",    "true", "union",  "when", "where",    "with"});

/// A name, but an alias only after AS.
constexpr auto kClauseWords = std::to_array<std::string_view>(
    {"anti",      "cluster", "cross", "distribute", "div",         "except", "full",    "inner",
     "intersect", "lateral", "left",  "like",       "limit",       "minus",  "natural", "qualify",
     "regexp",    "right",   "rlike", "sort",       "tablesample", "using",  "window"});

bool is_reserved(std::string_view word) { return std::ranges::binary_search(kReserved, word); }

}  // namespace

bool is_keyword(std::string_view word) { return is_reserved(word) || std::ranges::binary_search(kClauseWords, word); }

TokenStream::Nested::Nested(TokenStream& tokens) : tokens_(tokens) {
  if (tokens.nesting_ == kMaxNesting) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("the statement nests more than {} levels deep", kMaxNesting),
                Hint{"move inner parts to a WITH clause or a temporary table"}, tokens.position());
  }
  ++tokens.nesting_;
}

TokenStream::TokenStream(std::string_view text, Reading reading)
    : text_(text), reading_(std::move(reading)), lexer_(text, reading_.quoting) {
  if (text.size() > kMaxStatementBytes) throw statement_too_long();
}

const Token& TokenStream::peek(std::size_t ahead) {
  while (ahead_.size() <= ahead) ahead_.push_back(lexer_.next());
  return ahead_[ahead];
}

Token TokenStream::take() {
  taken_end_ = peek().end;
  Token token = std::move(ahead_.front());
  ahead_.pop_front();
  return token;
}

std::string_view TokenStream::text_since(Position start) const {
  const std::string_view text = text_.substr(start.offset, taken_end_ - start.offset);
  Lexer ours(text, reading_.quoting);
  Lexer hives(text);
  for (Token token = ours.next(); token.kind != Token::Kind::End; token = ours.next()) {
    const bool reads_alike =
        reading_.quoting == Quoting::Hive || (text[token.position.offset] != '"' && hives.next().text == token.text);
    if (token.kind != Token::Kind::Parameter && reads_alike) continue;
    throw Error(ErrorCode::Unsupported, "a stored statement must read the same under Hive's quoting",
                Hint{"put names in backticks, and leave out parameters, backslashes and doubled quotes"},
                Position{start.offset + token.position.offset});
  }
  return text;
}

std::string_view TokenStream::take_raw_rest() {
  ahead_.clear();
  lexer_ = Lexer("");
  return text_.substr(taken_end_);
}

bool TokenStream::at(std::string_view phrase, std::size_t ahead) {
  const Token& token = peek(ahead);
  if ((token.kind != Token::Kind::Word && token.kind != Token::Kind::Symbol) || !phrase.starts_with(token.text)) {
    return false;
  }
  phrase.remove_prefix(token.text.size());
  return phrase.empty() || (phrase[0] == ' ' && at(phrase.substr(1), ahead + 1));
}

bool TokenStream::at_any(std::initializer_list<std::string_view> phrases, std::size_t ahead) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return at(phrase, ahead); });
}

bool TokenStream::at_name(std::size_t ahead) {
  return at(Token::Kind::QuotedName, ahead) || (at(Token::Kind::Word, ahead) && !is_reserved(peek(ahead).text));
}

bool TokenStream::at_alias() {
  return at(Token::Kind::QuotedName) || (at(Token::Kind::Word) && !is_keyword(peek().text));
}

bool TokenStream::accept(std::string_view phrase) {
  if (!at(phrase)) return false;
  for (auto words = std::ranges::count(phrase, ' ') + 1; words > 0; --words) take();
  return true;
}

bool TokenStream::accept_any(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return accept(phrase); });
}

void TokenStream::expect(std::string_view phrase) {
  for (const std::string_view word : split(phrase, ' ')) {
    if (!accept(word)) fail(is_letter(word[0]) ? upper(word) : fmt::format("'{}'", word));
  }
}

void TokenStream::expect_closing_angle() {
  if (at(">=")) {
    ahead_.front().text = "=";
  } else {
    expect(">");
  }
}

std::string TokenStream::name() {
  if (at(Token::Kind::Word) && !at_name()) fail("a name", Hint{"a reserved word needs backticks to be a name"});
  return any_name();
}

std::string TokenStream::any_name() {
  if (at(Token::Kind::String)) fail("a name", Hint{"quotes make a string; a name takes backticks"});
  if (!at(Token::Kind::Word) && !at(Token::Kind::QuotedName)) fail("a name");
  return take().text;
}

std::string TokenStream::spelled_name() {
  const std::string_view written = trim(text_.substr(position().offset, peek().end - position().offset), "`\"");
  const std::string name = any_name();
  return lower(written) == name ? std::string(written) : name;
}

std::string TokenStream::string() {
  if (!at(Token::Kind::String)) fail("a string in quotes");
  std::string text;
  while (at(Token::Kind::String)) text += take().text;
  return text;
}

void TokenStream::check_parameters() const {
  if (reading_.quoting != Quoting::Hive || parameters_read_ >= reading_.parameters.size()) return;
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("{} values were given for {} parameters", reading_.parameters.size(), parameters_read_),
              Hint{"write a ? for each, outside quotes"});
}

const Parameter& TokenStream::parameter() {
  const Token token = take();
  const std::size_t number = parse_number<std::size_t>(token.text).value_or(0);
  parameters_read_ = std::max(parameters_read_, number);
  if (number >= 1 && number <= reading_.parameters.size()) return reading_.parameters[number - 1];
  const std::string shown = reading_.quoting == Quoting::Hive ? "? number " + token.text : excerpt("$" + token.text);
  throw Error(ErrorCode::Syntax, "no value was given for the parameter " + shown, token.position);
}

std::string TokenStream::path() {
  const std::size_t begin = position().offset;
  std::string text = string();
  paths.push_back({text, begin, taken_end_});
  return text;
}

std::int64_t TokenStream::whole_number() {
  if (at(Token::Kind::Parameter)) {
    const Position start = position();
    const Parameter& given = parameter();
    const std::int64_t number = given.is_bound ? parse_number<std::int64_t>(given.text.value_or("")).value_or(-1) : 1;
    return number >= 0 ? number : throw Error(ErrorCode::Syntax, "this parameter must be a whole number", start);
  }
  const auto number = at(Token::Kind::Number) ? parse_number<std::int64_t>(peek().text) : std::nullopt;
  if (!number) fail("a whole number");
  take();
  return *number;
}

void TokenStream::fail(std::string_view expected, Hint hint) {
  const Token& token = peek();
  const std::string found = token.kind == Token::Kind::End
                                ? "the end of the statement"
                                : excerpt(text_.substr(token.position.offset, token.end - token.position.offset));
  throw Error(ErrorCode::Syntax, fmt::format("expected {}, but found {}", expected, found), std::move(hint),
              token.position);
}

}  // namespace dipper::hiveql

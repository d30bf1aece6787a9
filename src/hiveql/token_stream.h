#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "hiveql/lexer.h"

namespace dipper::hiveql {

/// The parsers' cursor. A `phrase` is keywords and symbols in lower case with spaces between, such as "group by".
/// Whatever expects something throws Syntax if it is not there.
class TokenStream {
 public:
  /// Counts one level of nesting while it lives. Throws LimitExceeded.
  class Nested {
   public:
    explicit Nested(TokenStream& tokens);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --tokens_.nesting_; }

   private:
    TokenStream& tokens_;
  };

  /// The text must outlive the stream. Throws LimitExceeded if it is too long.
  explicit TokenStream(std::string_view text, Reading reading = {});

  const Token& peek(std::size_t ahead = 0);
  Position position() { return peek().position; }
  Token take();
  /// The text from a position to the end of the last token taken, to be stored. Throws Unsupported if Hive's quoting
  /// gives it another meaning.
  [[nodiscard]] std::string_view text_since(Position start) const;
  [[nodiscard]] Quoting quoting() const { return reading_.quoting; }
  /// All the text after the last token taken, which ends the stream.
  std::string_view take_raw_rest();

  bool at(std::string_view phrase, std::size_t ahead = 0);
  bool at_any(std::initializer_list<std::string_view> phrases, std::size_t ahead = 0);
  bool at(Token::Kind kind, std::size_t ahead = 0) { return peek(ahead).kind == kind; }
  bool at_name(std::size_t ahead = 0);
  /// A name that cannot be the start of the next clause.
  bool at_alias();
  bool accept(std::string_view phrase);
  bool accept_any(std::initializer_list<std::string_view> phrases);
  void expect(std::string_view phrase);
  /// Takes the `>` that closes a type, even where it touches an `=`.
  void expect_closing_angle();

  std::string name();
  /// Also a reserved word, for places where only a name can stand.
  std::string any_name();
  /// As `any_name`, but in the letter case in which it is written.
  std::string spelled_name();
  /// Adjacent strings make one.
  std::string string();
  /// As `string`, and notes it in `paths`.
  std::string path();
  std::int64_t whole_number();
  const Parameter& parameter();
  /// Call it at the end. Throws if a value has had no `?`.
  void check_parameters() const;

  /// One or more items with commas between.
  template <typename Parse>
  auto list(Parse parse) {
    std::vector<std::invoke_result_t<Parse>> items;
    items.push_back(parse());
    while (accept(",")) items.push_back(parse());
    return items;
  }

  template <typename Parse>
  auto bracketed(const Parse& parse) {
    const Nested nested(*this);
    expect("(");
    auto inside = parse();
    expect(")");
    return inside;
  }

  template <typename Parse>
  auto bracketed_list(Parse parse) {
    return bracketed([&] { return list(parse); });
  }

  [[noreturn]] void fail(std::string_view expected, Hint hint = {});

  /// The height of the tallest expression so far in the innermost subquery.
  int tallest = 0;
  /// Each path in quotes so far, with its place in the text.
  struct Path {
    std::string text;
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  std::vector<Path> paths;

 private:
  std::string_view text_;
  Reading reading_;
  std::size_t parameters_read_ = 0;
  Lexer lexer_;
  std::deque<Token> ahead_;
  std::size_t taken_end_ = 0;
  int nesting_ = 0;
};

/// Whether the word needs backticks to be a name, in some place or other.
bool is_keyword(std::string_view word);

}  // namespace dipper::hiveql

#include "metastore/filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "hiveql/lexer.h"
#include "lake/partition_name.h"

namespace dipper::metastore {
namespace {

using catalog::KeyTest;
using Operator = KeyTest::Operator;

/// In the order of the operators.
constexpr auto kSpellings = std::to_array<std::string_view>({"and", "or", "=", "!=", "<", "<=", ">", ">=", "like"});

class FilterParser {
 public:
  FilterParser(std::string_view text, std::span<const catalog::Column> keys) : rest_(text), keys_(keys) { advance(); }

  KeyTest whole() {
    KeyTest test = token_.empty() ? KeyTest() : joined(Operator::Or, 0);
    if (!token_.empty()) fail("its end");
    return test;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the filter has {} in the place of {}", excerpt(token_), expected));
  }

  /// A string keeps its quotes, and has no escapes.
  std::string_view advance() {
    rest_ = trim(rest_);
    const char first = rest_.empty() ? ' ' : rest_[0];
    const auto is_in_word = [](char c) { return hiveql::is_word_character(c) || c == '-'; };
    std::size_t size = 1;
    if (first == '"' || first == '\'') size = rest_.find(first, 1) + 1;
    if (is_in_word(first)) size = std::ranges::find_if_not(rest_, is_in_word) - rest_.begin();
    if (first == '<' || first == '>' || first == '!') size = rest_.find_first_not_of("<>!=");
    if (size == 0) fail("a string that ends");
    const std::string_view passed = std::exchange(token_, rest_.substr(0, size));
    rest_.remove_prefix(token_.size());
    return passed;
  }

  bool accept(std::string_view word) { return equals_ignoring_case(token_, word) && !advance().empty(); }
  void expect(std::string_view word) {
    if (!accept(word)) fail(word);
  }

  KeyTest joined(Operator op, int depth) {
    constexpr int kMaxDepth = 100;
    if (depth > kMaxDepth) fail("fewer brackets");
    KeyTest test{op};
    do {
      test.parts.push_back(op == Operator::Or ? joined(Operator::And, depth) : term(depth));
    } while (accept(kSpellings.at(static_cast<std::size_t>(op))));
    return test;
  }

  KeyTest term(int depth) {
    // Before IN, a key may stand in brackets of its own.
    const bool has_bracket = accept("(");
    if (has_bracket && !trim(rest_).starts_with(')')) {
      KeyTest inner = joined(Operator::Or, depth + 1);
      expect(")");
      return inner;
    }
    if (std::ranges::count(keys_, lower(token_), &catalog::Column::name) == 0) {
      const std::string value = literal();
      const Operator mirrored = comparison(/*is_mirrored=*/true);
      return compare(key(), mirrored, value);
    }
    const std::size_t index = key();
    if (has_bracket) expect(")");
    if (accept("not")) return among(index, /*is_negated=*/true);
    if (equals_ignoring_case(token_, "in") || equals_ignoring_case(token_, "between")) return among(index, false);
    const Operator op = comparison(/*is_mirrored=*/false);
    return compare(index, op, literal());
  }

  /// BETWEEN or IN.
  KeyTest among(std::size_t index, bool is_negated) {
    using enum Operator;
    if (accept("between")) {
      const KeyTest least = compare(index, is_negated ? Less : GreaterOrEqual, literal());
      expect("and");
      return {is_negated ? Or : And, {least, compare(index, is_negated ? Greater : LessOrEqual, literal())}};
    }
    KeyTest list{is_negated ? And : Or};
    expect("in");
    expect("(");
    do {
      list.parts.push_back(compare(index, is_negated ? NotEqual : Equal, literal()));
    } while (accept(","));
    expect(")");
    return list;
  }

  std::size_t key() {
    const auto found = std::ranges::find(keys_, lower(token_), &catalog::Column::name);
    if (found == keys_.end()) fail("a partition key");
    advance();
    return found - keys_.begin();
  }

  Operator comparison(bool is_mirrored) {
    std::string word = token_ == "<>" ? "!=" : lower(token_);
    if (is_mirrored && (word.starts_with('<') || word.starts_with('>'))) word[0] = word[0] == '<' ? '>' : '<';
    const auto* found = std::find(kSpellings.begin() + 2, kSpellings.end(), word);
    if (found == kSpellings.end()) fail("a comparison");
    advance();
    return static_cast<Operator>(found - kSpellings.begin());
  }

  std::string literal() {
    accept("date");
    if (token_.starts_with('"') || token_.starts_with('\'')) {
      const std::string_view quoted = advance();
      return std::string(quoted.substr(1, quoted.size() - 2));
    }
    if (token_.empty() || !trim(token_, "-0123456789").empty()) fail("a partition key or a value");
    return std::string(advance());
  }

  [[nodiscard]] KeyTest compare(std::size_t key, Operator op, std::string value) const {
    const std::string& type = keys_[key].type;
    KeyTest test{.op = op, .key = key, .value = std::move(value)};
    if (type.ends_with("int")) test.order = KeyTest::Order::Integer;
    if (type == "date") test.order = KeyTest::Order::Date;
    // The order of any other type's text is not that of its values.
    return test.order != KeyTest::Order::Text || type == "string" || type.starts_with("varchar") ? test : KeyTest();
  }

  std::string_view rest_;
  std::string_view token_;
  std::span<const catalog::Column> keys_;
};

}  // namespace

std::string print_filter(const KeyTest& test, std::span<const catalog::Column> keys, bool with_text_ranges) {
  constexpr std::size_t kMostParts = 100;  // A longer filter can overflow the server's stack.
  const std::string_view op = kSpellings.at(static_cast<std::size_t>(test.op));
  if (test.op == Operator::And || test.op == Operator::Or) {
    std::vector<std::string> parts;
    for (const KeyTest& part : test.parts) parts.push_back(print_filter(part, keys, with_text_ranges));
    if ((std::erase(parts, "") > 0 && test.op == Operator::Or) || parts.size() > kMostParts) return "";
    const std::string text = join(parts, fmt::format(" {} ", op));
    return parts.size() > 1 ? "(" + text + ")" : text;
  }
  const std::string& key = keys[test.key].name;
  const bool is_range = test.op != Operator::Equal;
  // Some versions compare a value as its folder spells it, and none has an escape for a quote.
  if (!std::ranges::all_of(key, hiveql::is_word_character) || lake::escape(test.value) != test.value ||
      (test.order == KeyTest::Order::Text && is_range && !with_text_ranges)) {
    return "";
  }
  return fmt::format("{0} {1} {2}{3}{2}", key, op, test.order == KeyTest::Order::Integer ? "" : "\"", test.value);
}

KeyTest parse_filter(std::string_view text, std::span<const catalog::Column> keys) {
  return FilterParser(text, keys).whole();
}

}  // namespace dipper::metastore

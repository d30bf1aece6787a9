// Operators, from the loosest to the tightest.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "hiveql/grammar.h"
#include "hiveql/limits.h"

namespace dipper::hiveql::grammar {
namespace {

enum class Level : std::uint8_t {
  Or,
  And,
  Not,
  Is,
  Equality,
  Comparison,
  BitOr,
  BitAnd,
  Concat,
  Sum,
  Product,
  Xor,
  Unary
};

struct Infix {
  std::string_view token;
  std::string_view function;
  Level level;
};
constexpr auto kInfix = std::to_array<Infix>({
    {"or", "or", Level::Or},         {"and", "and", Level::And},
    {"=", "=", Level::Equality},     {"==", "=", Level::Equality},
    {"<>", "<>", Level::Equality},   {"!=", "<>", Level::Equality},
    {"<=>", "<=>", Level::Equality}, {"is not distinct from", "<=>", Level::Equality},
    {"<", "<", Level::Comparison},   {"<=", "<=", Level::Comparison},
    {">", ">", Level::Comparison},   {">=", ">=", Level::Comparison},
    {"|", "|", Level::BitOr},        {"&", "&", Level::BitAnd},
    {"||", "concat", Level::Concat}, {"+", "+", Level::Sum},
    {"-", "-", Level::Sum},          {"*", "*", Level::Product},
    {"/", "/", Level::Product},      {"%", "%", Level::Product},
    {"div", "div", Level::Product},  {"^", "^", Level::Xor},
});

Level tighter(Level level) { return static_cast<Level>(static_cast<int>(level) + 1); }

Expr operand(TokenStream& tokens, Level least);

template <typename... Operands>
Expr apply(TokenStream& tokens, Position position, std::string_view function, Operands... operands) {
  Call call{.name = std::string(function)};
  (call.arguments.push_back(std::move(operands)), ...);
  return make(tokens, position, std::move(call));
}

Expr postfix(TokenStream& tokens) {
  Expr expr = primary(tokens);
  while (true) {
    const Position position = tokens.position();
    if (tokens.at(".") && !tokens.at("*", 1)) {
      tokens.take();
      const Position start = expr.position;
      expr = make(tokens, start, Member{Box(std::move(expr)), tokens.any_name()});
    } else if (tokens.accept("[")) {
      const TokenStream::Nested nested(tokens);
      expr = apply(tokens, position, "index", std::move(expr), expression(tokens));
      tokens.expect("]");
    } else if (const auto* text = expr.as<Literal>();
               text != nullptr && text->text.starts_with("\\x") && tokens.accept(":: bytea")) {
      expr = apply(tokens, position, "unhex", Expr{Literal{Kind::String, text->text.substr(2)}, expr.position});
    } else if (tokens.accept("::")) {
      expr = make(tokens, position, Cast{Box(std::move(expr)), type(tokens)});
    } else {
      return expr;
    }
  }
}

Expr prefix(TokenStream& tokens) {
  if (!tokens.at_any({"not", "!", "-", "+", "~"})) return postfix(tokens);
  const TokenStream::Nested nested(tokens);
  const Token token = tokens.take();
  if (token.text == "not" || token.text == "!") {
    return apply(tokens, token.position, "not", operand(tokens, Level::Not));
  }
  const std::string_view sign = token.text == "-" ? "negative" : "positive";
  return apply(tokens, token.position, token.text == "~" ? "~" : sign, prefix(tokens));
}

/// What follows IS.
Expr test(TokenStream& tokens, Position position, Expr left) {
  if (tokens.accept("distinct from")) {
    return apply(tokens, position, "not",
                 apply(tokens, position, "<=>", std::move(left), operand(tokens, Level::Comparison)));
  }
  const std::string function = tokens.accept("not") ? "isnot" : "is";
  if (tokens.accept_any({"null", "unknown"})) return apply(tokens, position, function + "null", std::move(left));
  if (!tokens.at_any({"true", "false"})) tokens.fail("NULL, TRUE, FALSE or DISTINCT FROM");
  return apply(tokens, position, function + tokens.take().text, std::move(left));
}

Expr against_list(TokenStream& tokens, Position position, std::string function, Expr left) {
  Call call{std::move(function), tokens.bracketed([&] { return expressions(tokens); })};
  call.arguments.insert(call.arguments.begin(), std::move(left));
  return make(tokens, position, std::move(call));
}

bool at_predicate(TokenStream& tokens) {
  return tokens.at_any({"in", "between", "like", "rlike", "regexp"}, tokens.at_any({"not", "!"}) ? 1 : 0);
}

Expr predicate(TokenStream& tokens, Expr left) {
  const Token token = tokens.take();
  const Position position = token.position;
  if (token.text == "not" || token.text == "!") {
    return apply(tokens, position, "not", predicate(tokens, std::move(left)));
  }
  if (token.text == "in") {
    if (!at_query(tokens, 1)) return against_list(tokens, position, "in", std::move(left));
    return subquery(tokens, position, {Subquery::Use::Any, {}, Box(std::move(left)), "="});
  }
  if (token.text == "between") {
    Expr low = arithmetic(tokens);
    tokens.expect("and");
    return apply(tokens, position, "between", std::move(left), std::move(low), arithmetic(tokens));
  }
  if (token.text == "like" && tokens.at_any({"any (", "all ("})) {
    return against_list(tokens, position, "like" + tokens.take().text, std::move(left));
  }
  return apply(tokens, position, token.text == "like" ? "like" : "rlike", std::move(left), arithmetic(tokens));
}

Expr infix(TokenStream& tokens, const Infix& op, Expr left) {
  const Position position = tokens.position();
  tokens.expect(op.token);
  const bool compares = op.level == Level::Equality || op.level == Level::Comparison;
  if (compares && tokens.at_any({"any (", "some (", "all ("}) && at_query(tokens, 2)) {
    const auto use = tokens.take().text == "all" ? Subquery::Use::All : Subquery::Use::Any;
    return subquery(tokens, position, {use, {}, Box(std::move(left)), std::string(op.function)});
  }
  const bool chains = op.level == Level::Or || op.level == Level::And || op.level == Level::Concat;
  Call call{.name = std::string(op.function)};
  call.arguments.push_back(std::move(left));
  call.arguments.push_back(operand(tokens, tighter(op.level)));
  while (chains && tokens.accept(op.token)) call.arguments.push_back(operand(tokens, tighter(op.level)));
  return make(tokens, position, std::move(call));
}

/// Takes operators of level `least` and tighter.
Expr operand(TokenStream& tokens, Level least) {
  Expr left = prefix(tokens);
  while (!tokens.at_any({",", ")"})) {
    const Position position = tokens.position();
    const auto* op = std::ranges::find_if(kInfix, [&](const Infix& known) { return tokens.at(known.token); });
    if (op != kInfix.end()) {
      if (op->level < least) break;
      left = infix(tokens, *op, std::move(left));
    } else if (least <= Level::Comparison && at_predicate(tokens)) {
      left = predicate(tokens, std::move(left));
    } else if (least <= Level::Is && tokens.accept("is")) {
      left = test(tokens, position, std::move(left));
    } else {
      break;
    }
  }
  return left;
}

}  // namespace

Expr expression(TokenStream& tokens) { return operand(tokens, Level::Or); }
Expr arithmetic(TokenStream& tokens) { return operand(tokens, Level::BitOr); }

std::vector<Expr> expressions(TokenStream& tokens) {
  return tokens.list([&] { return expression(tokens); });
}

Expr make(TokenStream& tokens, Position position, Expr::Node node) {
  Expr expr{std::move(node), position};
  if (expr.as<Subquery>() != nullptr) expr.height = tokens.tallest + 1;
  for_each_child(expr, [&](const Expr& child) { expr.height = std::max(expr.height, child.height + 1); });
  if (expr.height > kMaxHeight) {
    throw Error(ErrorCode::LimitExceeded,
                fmt::format("the expression has more than {} levels of operators", kMaxHeight),
                Hint{"group its terms with brackets, or compute parts of it in a subquery"}, position);
  }
  tokens.tallest = std::max(tokens.tallest, expr.height);
  return expr;
}

Expr subquery(TokenStream& tokens, Position position, Subquery subquery) {
  const int outside = std::exchange(tokens.tallest, 0);
  subquery.query = Box(tokens.bracketed([&] { return query(tokens); }));
  Expr expr = make(tokens, position, std::move(subquery));
  tokens.tallest = std::max(tokens.tallest, outside);
  return expr;
}

}  // namespace dipper::hiveql::grammar

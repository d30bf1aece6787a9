// Literals, names, calls and the forms with their own keywords.
#include <fmt/format.h>

#include <array>

#include "common/strings/text.h"
#include "common/types/decimal.h"
#include "hiveql/grammar.h"

namespace dipper::hiveql::grammar {
namespace {

constexpr auto kUnits = std::to_array<std::string_view>({"year", "month", "day", "hour", "minute", "second"});

Literal number(const Token& token) {
  const std::string digits(trim_end(token.text, "yslfbd"));
  const std::string suffix = token.text.substr(digits.size());
  const auto literal = [&](Kind kind, bool fits) {
    if (fits) return Literal{kind, digits};
    throw Error(ErrorCode::Syntax,
                fmt::format("{} does not fit the type {}", excerpt(token.text),
                            kind == Kind::Decimal ? "decimal" : Type(kind).name()),
                token.position);
  };
  if (suffix == "y") return literal(Kind::TinyInt, parse_number<std::int8_t>(digits).has_value());
  if (suffix == "s") return literal(Kind::SmallInt, parse_number<std::int16_t>(digits).has_value());
  if (suffix == "l") return literal(Kind::BigInt, parse_number<std::int64_t>(digits).has_value());
  if (suffix == "bd") return literal(Kind::Decimal, Decimal::parse(digits).has_value());
  if (suffix == "f") return {Kind::Float, digits};
  if (suffix == "d" || digits.find('e') != std::string::npos) return {Kind::Double, digits};
  if (parse_number<std::int32_t>(digits)) return {Kind::Int, digits};
  if (parse_number<std::int64_t>(digits)) return {Kind::BigInt, digits};
  return {Decimal::parse(digits) ? Kind::Decimal : Kind::Double, digits};
}

std::optional<Interval::Unit> accept_unit(TokenStream& tokens) {
  if (!tokens.at(Token::Kind::Word)) return std::nullopt;
  if (tokens.accept("year to month")) return Interval::Unit::YearToMonth;
  if (tokens.accept("day to second")) return Interval::Unit::DayToSecond;
  for (std::size_t unit = 0; unit < kUnits.size(); ++unit) {
    if (tokens.accept_any({kUnits.at(unit), fmt::format("{}s", kUnits.at(unit))})) {
      return static_cast<Interval::Unit>(unit);
    }
  }
  return std::nullopt;
}

Expr constant(TokenStream& tokens) {
  const Position position = tokens.position();
  return {tokens.at(Token::Kind::Number) ? number(tokens.take()) : Literal{Kind::String, tokens.string()}, position};
}

Expr bound_value(TokenStream& tokens) {
  const Position position = tokens.position();
  const auto& [type, text, is_bound] = tokens.parameter();
  if (text && type.kind == Kind::Binary) {
    const Expr digits{Literal{Kind::String, to_hex(*text)}, position};
    return make(tokens, position, Call{"unhex", {digits}});
  }
  if (type.is_void()) return {Literal{}, position};
  // A literal must be one that the grammar has, or a view would store the value as SQL.
  const bool is_truth = type.kind == Kind::Boolean && (text == "true" || text == "false");
  if (text && (type.is_time() || is_truth)) return {Literal{type.kind, *text}, position};
  // A bare number would have no sign, and could stand for a column's position.
  Expr value{text ? Literal{Kind::String, *text} : Literal{}, position};
  // A driver that names no type sends STRING, and that NULL must suit any column.
  return type.kind == Kind::String ? value : make(tokens, position, Cast{Box(std::move(value)), type});
}

/// A constant with a unit after it is an interval, even without the keyword.
Expr with_any_unit(TokenStream& tokens, Expr amount) {
  const Position position = amount.position;
  const auto unit = accept_unit(tokens);
  return unit ? make(tokens, position, Interval{Box(std::move(amount)), *unit}) : amount;
}

Interval interval(TokenStream& tokens) {
  const Position position = tokens.position();
  Expr amount;
  if (tokens.accept("-")) {
    amount = make(tokens, position, Call{"negative", {constant(tokens)}});
  } else {
    amount = tokens.at("(") ? tokens.bracketed([&] { return expression(tokens); }) : constant(tokens);
  }
  const auto unit = accept_unit(tokens);
  if (!unit) {
    tokens.fail("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND", Hint{"write an interval like INTERVAL '5' MINUTES"});
  }
  return {Box(std::move(amount)), *unit};
}

Case choice(TokenStream& tokens) {
  const TokenStream::Nested nested(tokens);
  Case result;
  if (!tokens.at("when")) result.operand = Box(expression(tokens));
  while (result.branches.empty() || tokens.at("when")) {
    tokens.expect("when");
    Box when(expression(tokens));
    tokens.expect("then");
    result.branches.push_back({std::move(when), Box(expression(tokens))});
  }
  if (tokens.accept("else")) result.otherwise = Box(expression(tokens));
  tokens.expect("end");
  return result;
}

Cast cast(TokenStream& tokens) {
  Cast result{Box(expression(tokens))};
  tokens.expect("as");
  result.type = type(tokens);
  if (tokens.accept("format")) result.format = tokens.string();
  return result;
}

std::string time_field(TokenStream& tokens) {
  if (tokens.at_any({"quarter", "week", "dayofweek"})) return tokens.take().text;
  const auto unit = accept_unit(tokens);
  if (!unit || *unit > Interval::Unit::Second) tokens.fail("a field such as YEAR, WEEK or HOUR");
  return std::string(kUnits.at(static_cast<std::size_t>(*unit)));
}

/// `trim([LEADING | TRAILING | BOTH] [characters] FROM text)`, from after the side if it has one.
void trim_arguments(TokenStream& tokens, Call& call) {
  if (call.arguments.empty() && !tokens.at("from")) call.arguments.push_back(expression(tokens));
  tokens.expect("from");
  call.arguments.insert(call.arguments.begin(), expression(tokens));
}

Expr argument(TokenStream& tokens) {
  const Position position = tokens.position();
  return tokens.accept("*") ? Expr{Star{}, position} : expression(tokens);
}

/// Reads what stands between a call's brackets. SQL's keyword forms become plain calls.
void arguments(TokenStream& tokens, Call& call) {
  if (tokens.at(")")) return;
  if (call.name == "extract") {
    const std::string field = time_field(tokens);
    call.name = field == "week" ? "weekofyear" : field;
    tokens.expect("from");
  } else if (call.name == "trim" && tokens.at_any({"leading", "trailing", "both", "from"})) {
    if (tokens.accept("leading")) call.name = "ltrim";
    if (tokens.accept("trailing")) call.name = "rtrim";
    tokens.accept("both");
    return trim_arguments(tokens, call);
  } else if (call.name == "position") {
    call.arguments.push_back(arithmetic(tokens));
    if (!tokens.accept("in")) tokens.expect(",");
  }
  call.distinct = call.arguments.empty() && tokens.accept("distinct");
  tokens.accept("all");
  for (Expr& expr : tokens.list([&] { return argument(tokens); })) call.arguments.push_back(std::move(expr));

  if (call.name == "floor" && tokens.accept("to")) call.name += "_" + time_field(tokens);
  if (call.name == "trim" && tokens.at("from")) trim_arguments(tokens, call);
  if (call.name.starts_with("substr") && tokens.accept("from")) {
    call.arguments.push_back(expression(tokens));
    if (tokens.accept("for")) call.arguments.push_back(expression(tokens));
  }
}

void null_treatment(TokenStream& tokens, Call& call) {
  if (tokens.accept("ignore nulls")) call.ignore_nulls = true;
  tokens.accept("respect nulls");
}

Call call(TokenStream& tokens) {
  Call result = tokens.bracketed([&, name = function_name(tokens)] {
    Call inside{name};
    arguments(tokens, inside);
    null_treatment(tokens, inside);
    return inside;
  });
  null_treatment(tokens, result);
  if (tokens.accept("within group")) {
    result.within_group = tokens.bracketed([&] {
      tokens.expect("order by");
      return sort_keys(tokens);
    });
  }
  if (tokens.at("filter ( where")) {
    tokens.take();
    result.filter = tokens.bracketed([&] {
      tokens.take();
      return Box(expression(tokens));
    });
  }
  if (tokens.accept("over")) result.over = Box(window(tokens));
  return result;
}

Expr bracketed(TokenStream& tokens) {
  const Position position = tokens.position();
  if (at_query(tokens, 1)) return subquery(tokens, position, {});
  std::vector<Expr> items = tokens.bracketed([&] { return expressions(tokens); });
  if (items.size() > 1) return make(tokens, position, Call{"struct", std::move(items)});
  return items[0].as<Literal>() != nullptr ? with_any_unit(tokens, std::move(items[0])) : std::move(items[0]);
}

std::optional<Literal> keyword_literal(TokenStream& tokens) {
  if (tokens.accept("null")) return Literal{};
  if (tokens.at_any({"true", "false"})) return Literal{Kind::Boolean, tokens.take().text};
  if (!tokens.at(Token::Kind::Word) || !tokens.at(Token::Kind::String, 1)) return std::nullopt;
  if (tokens.accept("date")) return Literal{Kind::Date, tokens.string()};
  if (tokens.accept("timestamp")) return Literal{Kind::Timestamp, tokens.string()};
  if (tokens.accept("timestamplocaltz")) return Literal{Kind::Instant, tokens.string()};
  return std::nullopt;
}

FrameBound frame_bound(TokenStream& tokens) {
  if (tokens.accept("current row")) return {};
  FrameBound bound{FrameBound::Side::Following};
  if (!tokens.accept("unbounded")) bound.distance = tokens.whole_number();
  if (tokens.accept("following")) return bound;
  tokens.expect("preceding");
  return {FrameBound::Side::Preceding, bound.distance};
}

Frame frame(TokenStream& tokens) {
  Frame result{.rows = tokens.take().text == "rows"};
  const bool between = tokens.accept("between");
  result.start = frame_bound(tokens);
  if (between) {
    tokens.expect("and");
    result.end = frame_bound(tokens);
  }
  return result;
}

}  // namespace

Expr primary(TokenStream& tokens) {
  const Position position = tokens.position();
  if (tokens.at(Token::Kind::Number) || tokens.at(Token::Kind::String)) return with_any_unit(tokens, constant(tokens));
  if (tokens.at(Token::Kind::Parameter)) return bound_value(tokens);
  if (tokens.at("(")) return bracketed(tokens);
  if (auto literal = keyword_literal(tokens)) return {std::move(*literal), position};
  if (tokens.accept("case")) return make(tokens, position, choice(tokens));
  if (tokens.accept("cast")) return make(tokens, position, tokens.bracketed([&] { return cast(tokens); }));
  if (tokens.accept("exists")) return subquery(tokens, position, {Subquery::Use::Exists});
  if (tokens.at("interval") &&
      (tokens.at("(", 1) || tokens.at(Token::Kind::Number, 1) || tokens.at(Token::Kind::String, 1) ||
       (tokens.at("-", 1) && tokens.at(Token::Kind::Number, 2)))) {
    tokens.take();
    return make(tokens, position, interval(tokens));
  }
  if (!tokens.at_name()) tokens.fail("an expression");
  if (tokens.at("(", 1) || (tokens.at(".", 1) && tokens.at("(", 3))) return make(tokens, position, call(tokens));
  if (tokens.at_any({"current_timestamp", "current_date", "current_user", "grouping__id"})) {
    return {Call{tokens.take().text}, position};
  }
  std::string name = tokens.take().text;
  if (tokens.accept(". *")) return {Star{std::move(name)}, position};
  return {Name{std::move(name)}, position};
}

std::string function_name(TokenStream& tokens) {
  std::string name = tokens.name();
  return tokens.accept(".") ? name + "." + tokens.name() : name;
}

std::vector<SortKey> sort_keys(TokenStream& tokens) {
  return tokens.list([&] {
    SortKey key{Box(expression(tokens))};
    key.descending = !tokens.accept("asc") && tokens.accept("desc");
    if (tokens.accept("nulls first")) {
      key.nulls_first = true;
    } else if (tokens.accept("nulls last")) {
      key.nulls_first = false;
    }
    return key;
  });
}

Window window(TokenStream& tokens) {
  if (!tokens.at("(")) return {tokens.name()};
  return tokens.bracketed([&] {
    Window result;
    if (tokens.at_name() && !tokens.at("by", 1) && !tokens.at_any({"rows", "range"})) result.base = tokens.name();
    const bool clustered = tokens.at("cluster by");
    if (tokens.accept_any({"partition by", "distribute by", "cluster by"})) {
      result.partition_by = tokens.list([&] { return Box(expression(tokens)); });
    }
    if (clustered) {
      for (const Box<Expr>& key : result.partition_by) result.order_by.push_back({key});
    } else if (tokens.accept_any({"order by", "sort by"})) {
      result.order_by = sort_keys(tokens);
    }
    if (tokens.at_any({"rows", "range"})) result.frame = frame(tokens);
    return result;
  });
}

}  // namespace dipper::hiveql::grammar

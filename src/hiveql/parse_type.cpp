#include <fmt/format.h>

#include <array>
#include <set>

#include "common/strings/text.h"
#include "hiveql/grammar.h"

namespace dipper::hiveql::grammar {
namespace {

struct PlainType {
  std::string_view phrase;
  Kind kind;
};
constexpr auto kPlainTypes = std::to_array<PlainType>({
    {"string", Kind::String},
    {"int", Kind::Int},
    {"integer", Kind::Int},
    {"bigint", Kind::BigInt},
    {"smallint", Kind::SmallInt},
    {"tinyint", Kind::TinyInt},
    {"boolean", Kind::Boolean},
    {"double precision", Kind::Double},
    {"double", Kind::Double},
    {"float", Kind::Float},
    {"real", Kind::Float},
    {"binary", Kind::Binary},
    {"date", Kind::Date},
    {"timestamp with local time zone", Kind::Instant},
    {"timestamplocaltz", Kind::Instant},
    {"timestamp", Kind::Timestamp},
    {"interval_year_month", Kind::YearMonthInterval},
    {"interval_day_time", Kind::DayTimeInterval},
    {"void", Kind::Void},
});

/// What PostgreSQL's drivers write after `::`.
constexpr auto kDriverTypes = std::to_array<PlainType>({
    {"text", Kind::String},
    {"int2", Kind::SmallInt},
    {"int4", Kind::Int},
    {"int8", Kind::BigInt},
    {"bool", Kind::Boolean},
    {"float4", Kind::Float},
    {"float8", Kind::Double},
    {"bytea", Kind::Binary},
    {"timestamptz", Kind::Instant},
    {"timestamp with time zone", Kind::Instant},
    {"timestamp without time zone", Kind::Timestamp},
});

std::optional<Type> driver_type(TokenStream& tokens) {
  for (const auto& [phrase, kind] : kDriverTypes) {
    if (tokens.accept(phrase)) return kind;
  }
  if (tokens.at("(", 1)) return std::nullopt;
  if (tokens.accept("varchar")) return Kind::String;
  return tokens.accept("numeric") ? std::optional(Type::decimal(kMaxPrecision, 18)) : std::nullopt;
}

int parameter(TokenStream& tokens, std::string_view what, int least, int most) {
  const Position position = tokens.position();
  const std::int64_t number = tokens.whole_number();
  if (number < least || number > most) {
    throw Error(ErrorCode::Syntax, fmt::format("{} must be from {} to {}", what, least, most), position);
  }
  return static_cast<int>(number);
}

Type decimal(TokenStream& tokens) {
  if (!tokens.at("(")) return Type::decimal(10, 0);
  return tokens.bracketed([&] {
    const int precision = parameter(tokens, "a DECIMAL's precision", 1, kMaxPrecision);
    return Type::decimal(precision, tokens.accept(",") ? parameter(tokens, "this DECIMAL's scale", 0, precision) : 0);
  });
}

Type sized(TokenStream& tokens, Kind kind, int most) {
  if (!tokens.at("(")) tokens.fail("a length in brackets", Hint{"STRING is text of any length"});
  return Type::sized(kind, tokens.bracketed([&] { return parameter(tokens, "the length", 1, most); }));
}

Type map(TokenStream& tokens, FieldNames names) {
  const Position position = tokens.position();
  Type key = type(tokens, names);
  if (key.is_nested()) throw Error(ErrorCode::Syntax, "a map's key must be of a primitive type", position);
  tokens.expect(",");
  return Type::map(std::move(key), type(tokens, names));
}

Type structure(TokenStream& tokens, FieldNames names) {
  std::set<std::string> taken;
  return Type::structure(tokens.list([&] {
    const Position position = tokens.position();
    std::string name = names == FieldNames::Lower ? tokens.any_name() : tokens.spelled_name();
    if (!taken.insert(lower(name)).second) {
      throw Error(ErrorCode::Syntax, fmt::format("the struct has two fields named {}", excerpt(name)), position);
    }
    tokens.expect(":");
    Field field{std::move(name), type(tokens, names)};
    if (tokens.accept("comment")) tokens.string();
    return field;
  }));
}

}  // namespace

Type type(TokenStream& tokens, FieldNames names) {
  if (auto known = tokens.quoting() == Quoting::Hive ? std::nullopt : driver_type(tokens)) return std::move(*known);
  for (const auto& [phrase, kind] : kPlainTypes) {
    if (tokens.accept(phrase)) return kind;
  }
  if (tokens.accept_any({"decimal", "dec", "numeric"})) return decimal(tokens);
  if (tokens.accept("varchar")) return sized(tokens, Kind::Varchar, kMaxVarcharLength);
  if (tokens.accept("char")) return sized(tokens, Kind::Char, kMaxCharLength);

  const TokenStream::Nested nested(tokens);
  Type result;
  if (tokens.accept("array <")) {
    result = Type::array(type(tokens, names));
  } else if (tokens.accept("map <")) {
    result = map(tokens, names);
  } else if (tokens.accept("struct <")) {
    result = structure(tokens, names);
  } else if (tokens.accept("uniontype <")) {
    result = Type::union_of(tokens.list([&] { return type(tokens, names); }));
  } else {
    std::vector<std::string> known{"decimal", "varchar"};
    for (const PlainType& plain : kPlainTypes) known.emplace_back(plain.phrase);
    tokens.fail("a type", suggest(tokens.peek().text, known, "types are written like STRING, BIGINT or ARRAY<INT>"));
  }
  tokens.expect_closing_angle();
  return result;
}

}  // namespace dipper::hiveql::grammar

// Expressions other than calls.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/overloaded.h"
#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/repeating.h"
#include "engine/query/translator.h"
#include "engine/typing/common_type.h"
#include "engine/typing/convert_value.h"

namespace dipper::engine {
namespace {

using hiveql::Expr;

Typed literal_value(const hiveql::Literal& literal, const Dialect& dialect) {
  if (literal.kind == Kind::Void) return null_of(Kind::Void);
  Type type = literal.kind;
  if (literal.kind == Kind::Decimal) {
    const Decimal number = Decimal::parse(literal.text).value_or(Decimal()).trimmed();
    type = Type::decimal(number.precision(), number.scale);
  }
  Value value = convert_value(Value::of_text(literal.text), Kind::String, type, dialect.zone);
  if (value.is_null()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is not a valid {}", excerpt(literal.text), type.name()),
                Hint{"write times like 2024-03-09 10:15:30"});
  }
  Typed result = constant(std::move(value), type);
  result.literal = true;
  return result;
}

/// `parts` has the operand, each WHEN with its THEN, and the ELSE.
Typed case_of(const hiveql::Case& choice, std::vector<Typed> parts, const Dialect& dialect) {
  std::vector<Typed> tests;
  std::vector<Typed> results;
  auto part = parts.begin() + 1;
  for (const auto& [when, then] : choice.branches) {
    tests.push_back(located(when->position, [&] {
      return choice.operand ? call("=", {parts[0], std::move(*part)}, dialect) : std::move(*part);
    }));
    if (const Type& type = tests.back().type; type.kind != Kind::Boolean && !type.is_void()) {
      throw Error(ErrorCode::WrongType, fmt::format("WHEN takes a condition, not {}", type.name()), when->position);
    }
    results.push_back(std::move(part[1]));
    part += 2;
  }
  results.push_back(std::move(*part));
  const Type type = meet_narrowly(results);
  convert_all(results, type, dialect);
  convert_all(tests, Kind::Boolean, dialect);
  std::string sql = "(CASE";
  for (std::size_t index = 0; index < tests.size(); ++index) {
    sql += fmt::format(" WHEN {} THEN {}", tests[index].sql, results[index].sql);
  }
  return {fmt::format("{} ELSE {} END)", sql, results.back().sql), type};
}

}  // namespace

Typed Translator::expression(const Expr& expr, const Scope& scope) {
  return located(expr.position, [&] {
    const Nested nested(*this, Nested::kExpression);
    names_.check_cancelled();
    const Parts outer = std::exchange(parts_, {});
    std::optional<Typed> result = column(expr, scope);
    if (!result) {
      // A literal stays a constant even if it is also a key.
      const Grouping::Key* key = expr.as<hiveql::Literal>() == nullptr ? scope.find_key({&expr}) : nullptr;
      result = key != nullptr ? key->value : node(expr, scope);
    }
    check_size(result->sql.size());
    complete_types(result->type, /*is_whole=*/false);
    result->copies = std::max(result->copies, parts_.copies);
    result->has_subplan = result->has_subplan || parts_.has_subplan;
    parts_ = {std::max(outer.copies, result->copies), outer.has_subplan || result->has_subplan};
    return std::move(*result);
  });
}

Typed Translator::node(const Expr& expr, const Scope& scope) {
  const auto of_cast = [&](const hiveql::Cast& node) {
    Typed operand = expression(*node.operand, scope);
    return node.format ? cast_with_format(std::move(operand), node.type, *node.format, dialect_)
                       : cast(std::move(operand), node.type, dialect_);
  };
  return std::visit(
      Overloaded{of_cast, [&](const hiveql::Literal& node) { return literal_value(node, dialect_); },
                 [&](const hiveql::Name& node) -> Typed { throw unknown_column(node.name, scope); },
                 [&](const hiveql::Member& node) { return member(node, scope); },
                 [](const hiveql::Star& /*node*/) -> Typed { throw Error(ErrorCode::Syntax, "* cannot stand here"); },
                 [&](const hiveql::Call& node) { return function_call(node, scope); },
                 [&](const hiveql::Case& node) { return choice(node, scope); },
                 [&](const hiveql::Interval& node) { return interval(node, scope); },
                 [&](const hiveql::Subquery& node) { return subquery(node, scope); }},
      expr.node);
}

std::optional<Typed> Translator::column(const Expr& expr, const Scope& scope) {
  if (const Column* alias = scope.aliases_first ? scope.find_alias(expr) : nullptr) return alias->value;
  for (const Scope* each = &scope; each != nullptr; each = each->environment.outer) {
    const Column* found = each->find(expr);
    const bool usable = found != nullptr && (each->grouping == nullptr || each->find_key({&expr, found}) != nullptr);
    const Column* alias = usable ? nullptr : each->find_alias(expr);
    if (alias == nullptr && found == nullptr) continue;
    if (each != &scope) shape_.add({.least_level = each->environment.level});
    return alias != nullptr ? alias->value : each->read(*found);
  }
  return std::nullopt;
}

Error Translator::unknown_column(const std::string& name, const Scope& scope) {
  std::vector<std::string> known;
  for (const Scope* each = &scope; each != nullptr; each = each->environment.outer) {
    for (const Column& column : each->columns) known.push_back(column.name);
  }
  for (const Column& alias : scope.aliases != nullptr ? *scope.aliases : scope.columns) known.push_back(alias.name);
  return {ErrorCode::UnknownName, fmt::format("there is no column `{}`", name),
          seek_column("", name, scope,
                      suggest(name, known, "DESCRIBE lists a table's columns; put text in quotes, not backticks"))};
}

/// Throws if `table.name` fails because that table lacks the column, or because there is no such table.
void Translator::check_qualifier(const std::string& table, const std::string& name, const Scope& scope) {
  std::vector<std::string> tables;
  std::vector<std::string> columns;
  for (const Scope* each = &scope; each != nullptr; each = each->environment.outer) {
    for (const Column& column : each->columns) {
      if (column.name == table) return;
      tables.push_back(column.table);
      if (column.table == table) columns.push_back(column.name);
    }
  }
  if (columns.empty()) {
    throw Error(ErrorCode::UnknownName, fmt::format("there is no table or column `{}` here", table),
                seek_column("", table, scope, suggest(table, tables)));
  }
  throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no column `{}`", table, name),
              seek_column(table, name, scope, suggest(name, columns)));
}

Typed Translator::member(const hiveql::Member& member, const Scope& scope) {
  const auto* qualifier = member.object->as<hiveql::Name>();
  if (qualifier != nullptr && scope.find_alias(*member.object) == nullptr) {
    check_qualifier(qualifier->name, member.name, scope);
  }
  return field_of(expression(*member.object, scope), member.name);
}

/// A field of a struct, or of each struct in an array.
Typed Translator::field_of(const Typed& object, const std::string& name) {
  if (object.type.kind == Kind::Array && object.type.element().kind == Kind::Struct) {
    const Typed field = field_of({"x", object.type.element()}, name);
    return {fmt::format("list_transform({}, lambda x: {})", object.sql, field.sql), Type::array(field.type)};
  }
  if (object.type.kind != Kind::Struct) {
    throw Error(ErrorCode::WrongType, fmt::format("{} has no fields", object.type.name()),
                seek_field(object.type, name, Hint{"use m['key'] for a map, and get_json_object for JSON text"}));
  }
  std::vector<std::string> names;
  for (const Field& field : object.type.fields) {
    if (field.name == name) {
      return with_stated_type({fmt::format("struct_extract({}, 'f{}')", object.sql, names.size()), field.type});
    }
    names.push_back(field.name);
  }
  throw Error(ErrorCode::UnknownName, fmt::format("{} has no field `{}`", object.type.name(), name),
              seek_field(object.type, name, suggest(name, names)));
}

Typed Translator::choice(const hiveql::Case& choice, const Scope& scope) {
  // The operand, each WHEN with its THEN, and the ELSE.
  std::vector<Typed> parts{choice.operand ? expression(*choice.operand, scope) : null_of(Kind::Void)};
  for (const auto& [when, then] : choice.branches) {
    parts.push_back(expression(*when, scope));
    parts.push_back(expression(*then, scope));
  }
  parts.push_back(choice.otherwise ? expression(*choice.otherwise, scope) : null_of(Kind::Void));
  if (!is_costly_to_repeat(parts[0], choice.branches.size())) {
    const std::size_t copies = choice.operand ? parts[0].copies * choice.branches.size() : 1;
    Typed result = case_of(choice, std::move(parts), dialect_);
    result.copies = copies;
    return result;
  }
  // The other parts stay in the CASE if they can, so that only the chosen branch is evaluated.
  std::vector<std::size_t> places;
  std::vector<Typed> early;
  for (std::size_t place = 0; place < parts.size(); ++place) {
    if (place > 0 && !parts[place].has_subplan) continue;
    places.push_back(place);
    early.push_back(std::move(parts[place]));
  }
  return with_named(std::move(early), [&](std::vector<Typed> named) {
    for (std::size_t index = 0; index < places.size(); ++index) parts[places[index]] = std::move(named[index]);
    return case_of(choice, std::move(parts), dialect_);
  });
}

Typed Translator::interval(const hiveql::Interval& interval, const Scope& scope) {
  using Unit = hiveql::Interval::Unit;
  constexpr std::array<std::int64_t, 6> kSizes{
      12, 1, calendar::kMicrosPerDay, calendar::kMicrosPerHour, calendar::kMicrosPerMinute, calendar::kMicrosPerSecond};
  const Unit unit = interval.unit;
  const Type type = unit <= Unit::Month || unit == Unit::YearToMonth ? Kind::YearMonthInterval : Kind::DayTimeInterval;
  const Typed amount = expression(*interval.amount, scope);
  const bool is_count = unit <= Unit::Second && amount.type.is_integer() && amount.type.kind != Kind::BigInt;
  Typed result = is_count ? amount : convert(amount, unit > Unit::Second ? type : Type::decimal(24, 6), dialect_);
  if (unit <= Unit::Second) {
    result = call_kernel("$interval",
                         {result, integer_constant(kSizes.at(static_cast<std::size_t>(unit)), Kind::BigInt)}, type);
  }
  if (amount.is_known() && result.constant == Value()) {
    throw Error(ErrorCode::InvalidArgument, "this is not a valid interval",
                Hint{"write one like INTERVAL '5' MINUTES, '1-6' YEAR TO MONTH or '1 02:30:00' DAY TO SECOND"});
  }
  return result;
}

Typed Translator::subquery(const hiveql::Subquery& subquery, const Scope& scope) {
  using Use = hiveql::Subquery::Use;
  parts_.has_subplan = true;
  const Environment& around = scope.environment;
  const Shape before = std::exchange(shape_, {});
  const Relation rows = query(*subquery.query, {around.database, around.common_tables, &scope, around.level + 1});
  ++shape_.doublings;  // DuckDB takes a subquery's result with an aggregate of its own.
  shape_.add(before);
  if (subquery.use == Use::Exists) return {fmt::format("(EXISTS ({}))", rows.sql), Kind::Boolean};
  if (rows.columns.size() != 1) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("this subquery must select one column, not {}", rows.columns.size()),
                Hint{"use EXISTS or a join to compare several"});
  }
  if (subquery.use == Use::Scalar) return {fmt::format("({})", rows.sql), rows.columns[0].type};
  if (subquery.comparison == "<=>") {
    throw Error(ErrorCode::Unsupported, "<=> cannot take ANY or ALL", Hint{"use EXISTS"});
  }

  Typed operand = expression(*subquery.operand, scope);
  Typed item{{}, rows.columns[0].type};
  const Type type = prepare_comparison(operand, item, dialect_);
  return {fmt::format("({} {} {} ({}))", convert(operand, type, dialect_).sql, subquery.comparison,
                      subquery.use == Use::All ? "ALL" : "ANY", converted(rows, {type}).sql),
          Kind::Boolean};
}

}  // namespace dipper::engine

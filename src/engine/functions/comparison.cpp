// Comparisons and logic. They become DuckDB's own operators, so that joins hash and filters push down.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/decimal_arithmetic.h"
#include "engine/functions/families.h"
#include "engine/functions/inferred_text.h"
#include "engine/functions/repeating.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/common_type.h"

namespace dipper::engine {
namespace {

/// Whether converting to the type would round off digits.
bool loses_digits(const Type& from, const Type& to) { return to.kind == Kind::Decimal && from.scale > to.scale; }

Function comparison(std::string_view names, std::string_view summary, std::string_view sql) {
  const auto bind = [sql](Binding& call) {
    compare_as_times(call.arguments);
    const Type type = prepare_comparison(call.arguments[0], call.arguments[1], call.dialect);
    if (loses_digits(call.type(0), type) || loses_digits(call.type(1), type)) {
      call.arguments = {call_kernel("$compare",
                                    {call.arguments[0], call.arguments[1],
                                     integer_constant(call.key.starts_with("<=>") ? 1 : 0, Kind::Boolean)},
                                    Kind::Int),
                        integer_constant(0)};
    } else {
      convert_all(call.arguments, type, call.dialect);
    }
    return call.sql(sql, Kind::Boolean);
  };
  return {names, summary, {{"(any a, any b) -> boolean", bind}}};
}

std::optional<int> compare_decimals(std::optional<Decimal> a, std::optional<Decimal> b, bool null_is_value) {
  if (a && b) return compare(*a, *b);
  return only_if(null_is_value, a || b ? 1 : 0);
}

/// Converts all the operands to the type in which the first meets each of the others. False if there is no one such
/// type.
bool unify_with_first(Binding& call) {
  compare_as_times(call.arguments);
  Dialect lenient = call.dialect;
  lenient.refuses_unsafe_comparisons = false;
  std::vector<Typed> meetings;
  Typed first{{}, call.type(0)};
  for (std::size_t index = 1; index < call.arguments.size(); ++index) {
    meetings.push_back({{}, prepare_comparison(first, call.arguments[index], lenient)});
  }
  if (!std::ranges::all_of(meetings,
                           [&](const Typed& each) { return union_type(each.type, meetings[0].type).has_value(); })) {
    return false;
  }
  const Type type = meet(meetings, comparison_type);
  if (std::ranges::any_of(call.arguments, [&](const Typed& operand) { return loses_digits(operand.type, type); })) {
    return false;
  }
  convert_all(call.arguments, type, call.dialect);
  return true;
}

Typed compare_leniently(std::string_view sign, const Typed& left, const Typed& right, Dialect dialect) {
  dialect.refuses_unsafe_comparisons = false;
  return call(sign, {left, right}, dialect);
}

Typed native_in(const std::vector<Typed>& operands) {
  return {fmt::format("({} IN ({}))", operands[0].sql, sql_list(std::span(operands).subspan(1))), Kind::Boolean};
}

Typed bind_in(Binding& in) {
  // DuckDB looks a value up in a list of this many constants. It compares any other list with copies of the value.
  constexpr std::size_t kLookedUp = 5;
  const std::size_t copies = in.arguments[0].copies;
  const std::span<const Typed> list = std::span(in.arguments).subspan(1);
  const bool has_one_type = unify_with_first(in);
  const auto is_constant = [](const Typed& item) { return item.constant.has_value(); };
  if (has_one_type && list.size() >= kLookedUp && std::ranges::all_of(list, is_constant)) {
    return native_in(in.arguments);
  }
  in.arguments[0].copies = copies;
  return with_first_repeated(std::move(in.arguments), [&](const std::vector<Typed>& operands) {
    if (has_one_type) return native_in(operands);
    std::vector<Typed> tests;
    for (const Typed& item : std::span(operands).subspan(1)) {
      tests.push_back(compare_leniently("=", operands[0], item, in.dialect));
    }
    return call("or", std::move(tests), in.dialect);
  });
}

Typed bind_between(Binding& between) {
  if (unify_with_first(between)) return between.sql("({} BETWEEN {} AND {})", Kind::Boolean);
  const std::vector<Typed>& operands = between.arguments;
  return call("and",
              {compare_leniently(">=", operands[0], operands[1], between.dialect),
               compare_leniently("<=", operands[0], operands[2], between.dialect)},
              between.dialect);
}

/// DuckDB's parser copies a flat chain once for each of its terms, so a long chain is bracketed in halves.
std::string chain(std::span<const Typed> terms, std::string_view word) {
  constexpr std::size_t kMostFlat = 32;
  if (terms.size() > kMostFlat) {
    const std::size_t half = terms.size() / 2;
    return fmt::format("({}{}{})", chain(terms.first(half), word), word, chain(terms.subspan(half), word));
  }
  std::string sql;
  for (const Typed& term : terms) sql.append(sql.empty() ? "(" : word).append(term.sql);
  return sql + ")";
}

Typed bind_chain(Binding& call) {
  convert_all(call.arguments, Kind::Boolean, call.dialect);
  return {chain(call.arguments, call.name == "and" ? " AND " : " OR "), Kind::Boolean};
}

Function truth_test(std::string_view names, std::string_view summary, std::string_view sql) {
  return {names, summary, {{"(primitive a) -> boolean", [sql](Binding& call) {
                              call.convert(0, Kind::Boolean);
                              return call.sql(sql, Kind::Boolean);
                            }}}};
}

}  // namespace

Functions comparison_operators() {
  return {
      comparison("= ==", "Equal.", "({} = {})"),
      comparison("<> !=", "Not equal.", "({} <> {})"),
      comparison("<=> is_not_distinct_from", "Equal, with NULL equal to NULL.", "({} IS NOT DISTINCT FROM {})"),
      comparison("<", "Less.", "({} < {})"),
      comparison("<=", "Less or equal.", "({} <= {})"),
      comparison(">", "Greater.", "({} > {})"),
      comparison(">=", "Greater or equal.", "({} >= {})"),
      {"in", "`a IN (b, ...)`.", {{"(any a, any b, any more...) -> boolean", bind_in}}},
      {"between",
       "`a BETWEEN low AND high`, ends included.",
       {{"(any a, any low, any high) -> boolean", repeating(2, bind_between)}}},
      {"and or",
       "Logic with three values: true, false and NULL.",
       {{"(primitive a, primitive more...) -> boolean", bind_chain}}},
      truth_test("not !", "Negation.", "(NOT {})"),
      truth_test("istrue", "`a IS TRUE`.", "({} IS TRUE)"),
      truth_test("isfalse", "`a IS FALSE`.", "({} IS FALSE)"),
      truth_test("isnottrue", "`a IS NOT TRUE`.", "({} IS NOT TRUE)"),
      truth_test("isnotfalse", "`a IS NOT FALSE`.", "({} IS NOT FALSE)"),
      {"isnull", "`a IS NULL`.", {{"(any a) -> boolean", native("({} IS NULL)")}}},
      {"isnotnull", "`a IS NOT NULL`.", {{"(any a) -> boolean", native("({} IS NOT NULL)")}}},
      {"$compare", "", {infallible({"(any a, any b, boolean null_is_value) -> int", rowwise<compare_decimals>()})}},
  };
}

}  // namespace dipper::engine

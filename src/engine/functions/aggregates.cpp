// Counts, sums, extremes and collections.
#include <fmt/format.h>

#include <algorithm>

#include "engine/aggregates/collections.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/inferred_text.h"
#include "engine/typing/common_type.h"

namespace dipper::engine {
namespace {

Typed bind_count(Binding& count) {
  std::vector<Typed>& values = count.arguments;
  if (values.size() > 1) {
    std::vector<Typed> present;
    for (const Typed& value : values) present.push_back(call("isnotnull", {value}, count.dialect));
    values = {call("if",
                   {call("and", present, count.dialect), call("struct", values, count.dialect), null_of(Kind::Void)},
                   count.dialect)};
  }
  return count.aggregate({"count", values, Kind::BigInt});
}

/// Text and times are summed as DOUBLE.
Typed raw_sum(Binding& call) {
  const Type& type = call.type(0);
  if (!type.is_numeric() && !type.is_text() && !type.is_void() && type.kind != Kind::Timestamp) {
    call.refuse("cannot take " + type.name());
  }
  if (!type.is_exact()) call.convert(0, Kind::Double);
  // DuckDB sums integers in 128 bits, so an integer sum's stated type holds only after a cast.
  return call.aggregate({"sum", call.arguments, type.is_exact() ? Type::decimal(kMaxPrecision, type.scale) : type});
}

Typed bind_sum(Binding& call) {
  Typed sum = raw_sum(call);
  const Type& type = call.type(0);
  if (type.kind != Kind::Decimal) return type.is_integer() ? native_cast(sum, Kind::BigInt) : sum;
  Type result = type;
  result.precision = std::min(type.precision + 10, kMaxPrecision);
  // The sum has this type already, but 128 bits also hold some numbers of one more digit.
  if (type.precision + 10 > kMaxPrecision) {
    const std::string most = std::string(kMaxPrecision, '9').insert(kMaxPrecision - type.scale, ".");
    return {fmt::format("(CASE WHEN abs({0}) <= CAST('{1}' AS {2}) THEN {0} END)", sum.sql, most, sql_type(result)),
            result};
  }
  return {fmt::format("TRY_CAST({} AS {})", sum.sql, sql_type(result)), result};
}

Typed bind_average(Binding& average) {
  const Typed sum = raw_sum(average);
  const Typed count = average.aggregate({"count", average.arguments, Kind::BigInt});
  const Type type = widened(average.type(0));
  if (type.kind != Kind::Decimal) return call("/", {native_cast(sum, Kind::Double), count}, average.dialect);
  const int whole = type.precision - type.scale;
  const int scale = std::min(type.scale + 4, kMaxPrecision - whole);
  return call_kernel("/", {sum, count}, Type::decimal(whole + scale, scale));
}

Typed bind_extreme(Binding& call) {
  // Hive orders a NULL inside a nested value so that it never wins. DuckDB does so for `min` only.
  if (call.name == "max" && call.type(0).is_nested()) return call.accumulate(call.type(0));
  if (has_value_order(call.type(0))) {
    return call.aggregate(
        {fmt::format("arg_{}", call.name), {call.arguments[0], in_value_order(call.arguments[0])}, call.type(0)});
  }
  return call.aggregate({std::string(call.name), call.arguments, call.type(0)});
}

Typed bind_collection(Binding& call) { return call.accumulate(Type::array(call.type(0)), /*keeps_order=*/true); }

Typed bind_grouping(Binding& call) { call.refuse("can be used only where GROUP BY has made groups"); }

}  // namespace

Functions aggregate_functions() {
  constexpr auto kAggregate = Function::Use::Aggregate;
  return {
      {"count",
       "The rows, or those in which no argument is NULL.",
       {{"(any values...) -> bigint", bind_count}},
       kAggregate},
      {"approx_distinct",
       "The number of distinct values. It is exact below 2,048, and then has a standard error of 0.8%.",
       {{"(primitive value) -> bigint", AccumulatorFactory(estimate_distinct)}},
       kAggregate},
      {"sum",
       "The sum: BIGINT for integers, DECIMAL with ten more digits, and otherwise DOUBLE.",
       {{"(primitive x) -> number", bind_sum}},
       kAggregate},
      {"avg",
       "The mean: DECIMAL with four more places, and otherwise DOUBLE.",
       {{"(primitive x) -> number", bind_average}},
       kAggregate},
      {"min", "The least value.", {{"(any value) -> same", bind_extreme}}, kAggregate},
      {"max",
       "The greatest value.",
       {{"(any value) -> same", bind_extreme, AccumulatorFactory(greatest_value)}},
       kAggregate},
      {"collect_list",
       "The values that are not NULL. They keep the order of a sorted subquery.",
       {{"(any value) -> array", bind_collection, AccumulatorFactory(collect_list)}},
       kAggregate},
      {"collect_set",
       "The distinct values that are not NULL.",
       {{"(any value) -> array", bind_collection, AccumulatorFactory(collect_set)}},
       kAggregate},
      {"grouping",
       "A bit for each key, set if it is rolled up. `GROUPING__ID` is this for all the keys.",
       {{"(any key, any more...) -> bigint", bind_grouping}}},
  };
}

}  // namespace dipper::engine

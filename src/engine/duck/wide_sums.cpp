#include "engine/duck/wide_sums.h"

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>

#include "engine/aggregates/totals.h"
#include "engine/duck/bridge.h"

namespace dipper::engine::duck {
namespace {

// NOLINTBEGIN(readability-identifier-naming): DuckDB's templates call these.
struct WideSum {
  /// DuckDB aligns a state to 8 bytes, which is too little for an Int128.
  struct State {
    duckdb::hugeint_t sum;
    bool is_set;
  };

  static void add(State& state, duckdb::hugeint_t number) {
    const auto whole = [](duckdb::hugeint_t halves) { return (Int128{halves.upper} << 64) | halves.lower; };
    const Int128 sum = guarded([&] { return exact_sum(whole(state.sum), whole(number)); });
    state = {{static_cast<std::int64_t>(sum >> 64), static_cast<std::uint64_t>(sum)}, true};
  }

  static bool IgnoreNull() { return true; }
  static void Initialize(State& state) { state = {{0, 0}, false}; }

  template <typename... Types>
  static void Operation(State& state, duckdb::hugeint_t number, duckdb::AggregateUnaryInput& /*input*/) {
    add(state, number);
  }

  template <typename... Types>
  static void ConstantOperation(State& state, duckdb::hugeint_t number, duckdb::AggregateUnaryInput& /*input*/,
                                idx_t rows) {
    for (idx_t row = 0; row < rows; ++row) add(state, number);
  }

  template <typename... Types>
  static void Combine(const State& source, State& target, duckdb::AggregateInputData& /*input*/) {
    if (source.is_set) add(target, source.sum);
  }

  template <typename... Types>
  static void Finalize(State& state, duckdb::hugeint_t& result, duckdb::AggregateFinalizeData& row) {
    result = state.sum;
    if (!state.is_set) row.ReturnNull();
  }
};
// NOLINTEND(readability-identifier-naming)

void inline_if_wide_sum(duckdb::AggregateFunction& function) {
  if (function.name != "sum" || function.arguments[0].InternalType() != duckdb::PhysicalType::INT128) return;
  const auto own =
      duckdb::AggregateFunction::UnaryAggregate<WideSum::State, duckdb::hugeint_t, duckdb::hugeint_t, WideSum>(
          function.arguments[0], function.return_type);
  function.state_size = own.state_size;
  function.initialize = own.initialize;
  function.update = own.update;
  function.simple_update = own.simple_update;
  function.combine = own.combine;
  function.finalize = own.finalize;
}

}  // namespace

void inline_wide_sums(duckdb::LogicalOperator& plan) {
  if (plan.type == duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    for (const auto& call : plan.expressions) {
      inline_if_wide_sum(call->Cast<duckdb::BoundAggregateExpression>().function);
    }
  }
  for (const auto& child : plan.children) inline_wide_sums(*child);
}

}  // namespace dipper::engine::duck

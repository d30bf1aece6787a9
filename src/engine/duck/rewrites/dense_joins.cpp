#include "engine/duck/rewrites/dense_joins.h"

#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include <algorithm>
#include <limits>

#include "engine/duck/rewrites/dynamic_filters.h"
#include "engine/files/plan.h"

namespace dipper::engine::duck {
namespace {

template <typename Key>
struct KeyRange {
  Key least;
  Key greatest;
  std::uint64_t count;
};

/// The greatest key, or one more if there are as many keys as their range has places.
// NOLINTBEGIN(*-identifier-naming): DuckDB's templates call these.
struct RangeEnd {
  static bool IgnoreNull() { return true; }

  template <typename State>
  static void Initialize(State& range) {
    using Limits = std::numeric_limits<decltype(range.least)>;
    range = {Limits::max(), Limits::min(), 0};
  }

  template <typename Key, typename State, typename Self>
  static void ConstantOperation(State& range, const Key& key, duckdb::AggregateUnaryInput& /*input*/, idx_t count) {
    range = {std::min(range.least, key), std::max(range.greatest, key), range.count + count};
  }

  template <typename Key, typename State, typename Self>
  static void Operation(State& range, const Key& key, duckdb::AggregateUnaryInput& input) {
    ConstantOperation<Key, State, Self>(range, key, input, 1);
  }

  template <typename State, typename Self>
  static void Combine(const State& more, State& range, duckdb::AggregateInputData& /*input*/) {
    range = {std::min(range.least, more.least), std::max(range.greatest, more.greatest), range.count + more.count};
  }

  template <typename Key, typename State>
  static void Finalize(State& range, Key& end, duckdb::AggregateFinalizeData& result) {
    if (range.count == 0) return result.ReturnNull();
    const auto span = static_cast<std::uint64_t>(range.greatest) - static_cast<std::uint64_t>(range.least);
    const bool is_full = span > 0 && span == range.count - 1;
    end = range.greatest + (is_full && range.greatest < std::numeric_limits<Key>::max() ? 1 : 0);
  }
};
// NOLINTEND(*-identifier-naming)

template <typename Key>
void use_range_end(duckdb::BoundAggregateExpression& greatest) {
  const duckdb::LogicalType& type = greatest.return_type;
  greatest.function = duckdb::AggregateFunction::UnaryAggregate<KeyRange<Key>, Key, Key, RangeEnd>(type, type);
}

/// There one key more would cost a whole partition.
bool prunes_partitions(duckdb::LogicalComparisonJoin& join) {
  const auto targets = scans_giving(*join.conditions[0].left, *join.children[0]);
  return std::ranges::any_of(targets, [](const duckdb::PushdownFilterTarget& target) {
    const FilePlan* files = files_read_by(target.get);
    return files != nullptr && column_of(target).GetPrimaryIndex() >= files->table().layout().columns.size();
  });
}

}  // namespace

void index_dense_keys(duckdb::LogicalOperator& plan) {
  for (const auto& child : plan.children) index_dense_keys(*child);
  if (plan.type != duckdb::LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return;
  auto& join = plan.Cast<duckdb::LogicalComparisonJoin>();
  if (join.join_type != duckdb::JoinType::INNER || join.conditions.size() != 1 || !join.filter_pushdown ||
      join.conditions[0].comparison != duckdb::ExpressionType::COMPARE_EQUAL || prunes_partitions(join)) {
    return;
  }
  auto& greatest = join.filter_pushdown->min_max_aggregates.back()->Cast<duckdb::BoundAggregateExpression>();
  if (greatest.return_type == duckdb::LogicalType::INTEGER) use_range_end<std::int32_t>(greatest);
  if (greatest.return_type == duckdb::LogicalType::BIGINT) use_range_end<std::int64_t>(greatest);
}

}  // namespace dipper::engine::duck

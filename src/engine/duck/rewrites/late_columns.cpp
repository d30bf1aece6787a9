#include "engine/duck/rewrites/late_columns.h"

#include <duckdb/optimizer/join_filter_pushdown_optimizer.hpp>
#include <duckdb/optimizer/late_materialization.hpp>
#include <duckdb/planner/operator/list.hpp>

#include <algorithm>

#include "engine/files/parquet/survey.h"

namespace dipper::engine::duck {

void read_columns_late(duckdb::Optimizer& optimizer, Plan& plan) {
  using enum duckdb::LogicalOperatorType;
  // The second scan saves only the row groups that hold none of the rows.
  constexpr std::uint64_t kLeastRows = 250'000;
  for (Plan& child : plan->children) read_columns_late(optimizer, child);
  // Over a select list, the rewrite keeps the order of the columns, on which later steps depend.
  if (plan->type != LOGICAL_TOP_N || plan->children[0]->type != LOGICAL_PROJECTION) return;
  duckdb::LogicalOperator* below = plan->children[0].get();
  std::vector<duckdb::LogicalFilter*> filters;
  for (; below->type == LOGICAL_PROJECTION || below->type == LOGICAL_FILTER; below = below->children[0].get()) {
    if (below->type == LOGICAL_FILTER) filters.push_back(&below->Cast<duckdb::LogicalFilter>());
  }
  if (below->type != LOGICAL_GET) return;
  auto& get = below->Cast<duckdb::LogicalGet>();
  if (surveyed_rows(optimizer.context, get) < kLeastRows ||
      std::ranges::any_of(get.GetColumnIds(), &duckdb::ColumnIndex::IsVirtualColumn)) {
    return;
  }
  // The rewrite would pass only one of a row's two ids through a filter that drops columns.
  for (duckdb::LogicalFilter* filter : filters) filter->projection_map.clear();
  get.function.late_materialization = true;
  plan = duckdb::LateMaterialization(optimizer).Optimize(std::move(plan));
  duckdb::JoinFilterPushdownOptimizer(optimizer).VisitOperator(*plan);
}

}  // namespace dipper::engine::duck

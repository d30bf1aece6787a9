#pragma once

#include <duckdb/execution/operator/join/join_filter_pushdown.hpp>
#include <duckdb/planner/filter/dynamic_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

/// DuckDB's own runtime filters: the keys of a join's small side, and the bound of an ORDER BY with a LIMIT.
namespace dipper::engine::duck {

/// The bound that an ORDER BY with a LIMIT gives a scan as the query runs.
struct TopBound {
  /// Null if the filter is of another kind, or the plan has been serialised.
  duckdb::shared_ptr<duckdb::DynamicFilterData> data;
  bool keeps_nulls = false;

  static TopBound in(const duckdb::TableFilter& filter);
};

/// The scans that DuckDB would give a filter on a key of the input's rows.
duckdb::vector<duckdb::PushdownFilterTarget> scans_giving(const duckdb::Expression& key,
                                                          duckdb::LogicalOperator& input);
inline const duckdb::ColumnIndex& column_of(const duckdb::PushdownFilterTarget& target) {
  return target.get.GetColumnIds()[target.columns[0].probe_column_index.column_index];
}

/// DuckDB gives scans the bound of an ORDER BY with a LIMIT only if its first key is an integer or a string. This adds
/// it for a DOUBLE.
void add_double_bounds(duckdb::LogicalOperator& plan);

/// DuckDB passes its filters through steps whose other rows depend on the rows that are dropped, such as a LIMIT. This
/// takes such filters off their scans.
void drop_unsound_filters(duckdb::LogicalOperator& plan);

}  // namespace dipper::engine::duck

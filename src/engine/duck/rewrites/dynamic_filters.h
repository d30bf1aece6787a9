#pragma once

#include <duckdb/planner/filter/dynamic_filter.hpp>
#include <duckdb/planner/logical_operator.hpp>

/// DuckDB's own runtime filters: the keys of a join's small side, and the bound of an ORDER BY with a LIMIT.
namespace dipper::engine::duck {

/// The bound that an ORDER BY with a LIMIT gives a scan as the query runs.
struct TopBound {
  /// Null if the filter is of another kind, or the plan has been serialised.
  duckdb::shared_ptr<duckdb::DynamicFilterData> data;
  bool keeps_nulls = false;

  static TopBound in(const duckdb::TableFilter& filter);
};

/// DuckDB passes its filters through steps whose other rows depend on the rows that are dropped, such as a LIMIT. This
/// takes such filters off their scans.
void drop_unsound_filters(duckdb::LogicalOperator& plan);

}  // namespace dipper::engine::duck

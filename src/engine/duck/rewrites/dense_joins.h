#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// DuckDB joins through an array, and not a hash table, if the small side's integer keys are distinct and lie close
/// together. But it takes a run of keys without a gap, such as a dimension's ids, for one that has duplicates. This
/// has such a run end in a gap. The plan cannot be serialised afterwards.
void index_dense_keys(duckdb::LogicalOperator& plan);

}  // namespace dipper::engine::duck

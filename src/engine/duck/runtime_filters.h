#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Adds runtime filters to an optimised plan. A runtime filter passes every row, and tells a topic scan which records
/// can match the small side of a join, or can still be among the first rows of an ORDER BY with a LIMIT.
void add_runtime_filters(duckdb::LogicalOperator& step);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Lets the scans of topics in an optimised plan learn from its rows as it runs: which records the small side of a join
/// can match, and which can still be among the first of an ORDER BY with a LIMIT. A tap is a filter that every row
/// passes.
void add_runtime_filters(duckdb::LogicalOperator& step);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Several of DuckDB's rules for simplifying expressions take quadratic time on a tall one, or on a long chain of AND
/// or OR. If the plan has such an expression, applies the rules to it in parts, and leaves the optimiser only those
/// that take linear time. Call before the optimiser runs.
void simplify_large_expressions(duckdb::Optimizer& optimizer, duckdb::LogicalOperator& plan);

/// DuckDB looks through the whole of each call's operands when it prepares to run them, but stops at a fence. Call
/// last.
void fence_large_expressions(duckdb::LogicalOperator& plan);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Rewrites calls that cost less together. `split(s, p)[n]` makes no array, and a step's calls of `get_json_object` on
/// one text parse it once.
void fuse_calls(duckdb::Optimizer& optimizer, duckdb::LogicalOperator& step);

}  // namespace dipper::engine::duck

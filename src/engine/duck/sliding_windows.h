#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Makes the aggregates over a window's moving frames work from one frame to the next, where DuckDB would merge each
/// frame from a tree of states. The plan then no longer serialises.
void slide_windows(duckdb::ClientContext& client, duckdb::LogicalOperator& plan);

}  // namespace dipper::engine::duck

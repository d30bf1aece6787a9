#pragma once

#include <duckdb/optimizer/optimizer.hpp>

#include "engine/duck/bridge.h"

namespace dipper::engine::duck {

/// Turns each `get_json_object` and `json_tuple` that reads a record's value at a constant path into a column of the
/// topic's scan. Call before DuckDB optimises the plan, so that the optimiser pushes filters down to the new columns,
/// and drops the value column if nothing else reads it.
void push_json_paths(duckdb::Optimizer& optimizer, Plan& plan);

}  // namespace dipper::engine::duck

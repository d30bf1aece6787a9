#pragma once

#include <duckdb/optimizer/optimizer.hpp>

#include "engine/duck/bridge.h"

namespace dipper::engine::duck {

/// Turns each `get_json_object` and `json_tuple` that reads a record's value at a constant path into a column of that
/// topic's scan. Call it before DuckDB optimises the plan, which then pushes filters down to those columns, and drops
/// the value if nothing else reads it.
void push_json_paths(duckdb::Optimizer& optimizer, Plan& plan);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/optimizer/optimizer.hpp>

#include "engine/duck/bridge.h"

namespace dipper::engine::duck {

/// Has an ORDER BY with a small LIMIT over a large table read only its keys, and then fetch the other columns of the
/// rows that it keeps. Takes an optimised plan that still has its fences.
void read_columns_late(duckdb::Optimizer& optimizer, Plan& plan);

}  // namespace dipper::engine::duck

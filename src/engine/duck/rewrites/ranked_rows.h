#pragma once

#include <duckdb/optimizer/optimizer.hpp>

#include "engine/duck/bridge.h"

namespace dipper::engine::duck {

/// Where a filter keeps only the first few of `row_number()`, has an aggregate keep those rows of each partition, so
/// that no others are sorted. Takes an optimised plan, which cannot be serialised afterwards.
///
/// DuckDB's own rewrite takes one key with NULLS LAST, drops casts between the window and the filter, and turns -0
/// into 0.
void keep_first_ranks(duckdb::Optimizer& optimizer, Plan& plan);

}  // namespace dipper::engine::duck

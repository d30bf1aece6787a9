#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Where a final plan groups by one text column, passes each chunk's keys to DuckDB as a dictionary, so that DuckDB
/// hashes and looks up each distinct key once. A chunk with many distinct keys passes unchanged.
void add_group_dictionaries(duckdb::LogicalOperator& step);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Where a final plan groups by one text, hands DuckDB each chunk's keys as a dictionary, so that it hashes and looks
/// up each distinct key once. A chunk with many keys goes on as it is.
void add_group_dictionaries(duckdb::LogicalOperator& step);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Lets the scans of files in a plan that is not optimised yet drop the partitions that fail its filters.
void show_filters_to_file_scans(duckdb::ClientContext& client, duckdb::LogicalOperator& step);

}  // namespace dipper::engine::duck

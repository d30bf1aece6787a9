#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Tells each scan of a topic or of splits in an optimised plan which leaves of its nested columns the plan reads.
void find_leaves(duckdb::LogicalOperator& plan);

}  // namespace dipper::engine::duck

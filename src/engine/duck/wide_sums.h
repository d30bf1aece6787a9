#pragma once

#include <duckdb/planner/logical_operator.hpp>

namespace dipper::engine::duck {

/// Makes the sums of 128-bit numbers add in place, where DuckDB's would call its library for each row. They stay
/// DuckDB's `sum` to whatever reads or serialises the plan.
void inline_wide_sums(duckdb::LogicalOperator& plan);

}  // namespace dipper::engine::duck

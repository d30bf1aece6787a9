#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

/// A barrier keeps a reader's expressions from the rows that a row filter or a view hides, on which one could fail.
namespace dipper::engine::duck {

bool is_barrier(const duckdb::LogicalOperator& step);

/// Whether a scan below a barrier may be shown an expression of its columns. Neither an error nor a bad record may then
/// depend on what a hidden row holds.
bool may_cross_barrier(const duckdb::Expression& expression, const duckdb::LogicalGet& get);

/// Call it once nothing more will move. The operators on either side stay apart.
void remove_barriers(duckdb::unique_ptr<duckdb::LogicalOperator>& step);

}  // namespace dipper::engine::duck

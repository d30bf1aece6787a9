#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

/// A barrier keeps a user's expressions off the rows that a row filter or view hides, since an error could leak one.
namespace dipper::engine::duck {

bool is_barrier(const duckdb::LogicalOperator& step);

/// Whether an expression of a scan's columns may be pushed through a barrier to the scan. That is safe only if no error
/// or bad record can then depend on the contents of a hidden row.
bool may_cross_barrier(const duckdb::Expression& expression, const duckdb::LogicalGet& get);

/// Call only after the last pass that moves operators. The operators on either side of a barrier are not merged.
void remove_barriers(duckdb::unique_ptr<duckdb::LogicalOperator>& step);

}  // namespace dipper::engine::duck

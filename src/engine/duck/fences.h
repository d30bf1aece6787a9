#pragma once

#include <duckdb.hpp>
#include <duckdb/planner/logical_operator.hpp>

/// A fence is a call that returns its operand, and that DuckDB's optimiser does not look through.
namespace dipper::engine::duck {

void register_fence(duckdb::ExtensionLoader& loader);
void put_in_fence(duckdb::unique_ptr<duckdb::Expression>& expression);
/// Replaces a fence by its operand. Does nothing to any other expression.
void take_out_of_fence(duckdb::unique_ptr<duckdb::Expression>& expression);

/// DuckDB pushes a filter below a select list by copying the list's expressions into the filter. Where each of many
/// subqueries names a column twice, the filter doubles at each. This fences off the items that would grow it too much.
void add_fences(duckdb::LogicalOperator& plan);
void remove_fences(duckdb::LogicalOperator& plan);

}  // namespace dipper::engine::duck

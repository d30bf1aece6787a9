#pragma once

#include <duckdb/planner/expression.hpp>

#include <algorithm>
#include <vector>

#include "engine/duck/bridge.h"

/// Small helpers for building and inspecting plans.
namespace dipper::engine::duck {

using Terms = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

/// A reference to each of a step's columns.
Terms columns_of(duckdb::LogicalOperator& step);
Terms copy_of(const Terms& terms);
/// Whether the test holds for the step or for one below it.
template <typename Test>
bool any_step(duckdb::LogicalOperator& step, const Test& test) {
  return test(step) || std::ranges::any_of(step.children, [&](const Plan& child) { return any_step(*child, test); });
}
/// Makes `lower` the only input of `upper`.
Plan stack(Plan upper, Plan lower);
Plan project(Plan input, Terms columns, idx_t table_index);
/// Puts `other`, which has the same columns, in the place of a step, and has the rest of the plan read those.
void replace_step(duckdb::LogicalOperator& plan, Plan& step, const duckdb::vector<duckdb::ColumnBinding>& old_columns,
                  Plan other);
/// Makes the topic scan at or below `step`, if there is one, read `ranges`.
void set_ranges(duckdb::LogicalOperator& step, const std::vector<kafka::Split>& ranges);
/// The index of an expression equal to `term`, or `terms.size()` if there is none.
std::size_t place_among(const Terms& terms, const duckdb::Expression& term);

}  // namespace dipper::engine::duck

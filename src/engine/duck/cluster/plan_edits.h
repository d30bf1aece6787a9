#pragma once

#include <duckdb/planner/expression.hpp>

#include <vector>

#include "engine/duck/bridge.h"

/// Small pieces for building and reading plans.
namespace dipper::engine::duck {

using Terms = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

/// A reference to each of a step's columns.
Terms columns_of(duckdb::LogicalOperator& step);
Terms copy_of(const Terms& terms);
/// Puts a step of one input above another.
Plan stack(Plan upper, Plan lower);
Plan project(Plan input, Terms columns, idx_t table_index);
/// Has a fragment's scan of a topic, if it has one, read these.
void set_ranges(duckdb::LogicalOperator& step, const std::vector<kafka::Split>& ranges);
/// The place of an equal term, or the number of terms.
std::size_t place_among(const Terms& terms, const duckdb::Expression& term);

}  // namespace dipper::engine::duck

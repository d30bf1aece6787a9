#pragma once

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>

#include <functional>

#include "engine/duck/cluster/plan_edits.h"

namespace dipper::engine::duck {

bool is_distinct(const Terms::value_type& call);
/// Whether `in_halves` can compute this call of an aggregate.
bool can_halve(const Terms::value_type& call);
/// The keys that are in every grouping set.
Terms keys_of_all_sets(const duckdb::LogicalAggregate& aggregate);

/// The same columns, from a projection over an upper aggregate over a lower one, which groups by all the keys. Takes
/// the aggregate's input. The client must be in a transaction.
Plan in_halves(duckdb::ClientContext& client, duckdb::LogicalAggregate& whole, const std::function<idx_t()>& new_table);

/// Has ROLLUP, CUBE and GROUPING SETS group each row once, and make their sets from those groups.
void group_once_for_sets(duckdb::Optimizer& optimizer, Plan& plan);

}  // namespace dipper::engine::duck

#pragma once

#include <functional>
#include <memory>
#include <span>

#include "engine/duck/look_up/plan.h"

namespace dipper::engine::duck {

/// Runs the plan to its end on the calling thread, for the client's running job, and holds the rows. Null if they are
/// too large to hold, or if `is_worth_waiting` says no while a broker keeps the scan waiting. Throws as DuckDB does.
std::unique_ptr<RowStream> run_pipeline(duckdb::ClientContext& client, const LookUpPlan& plan, scan::Plan reading,
                                        std::span<const Literal> literals,
                                        const std::function<bool()>& is_worth_waiting);

}  // namespace dipper::engine::duck

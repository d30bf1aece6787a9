#pragma once

#include <functional>

#include "execution/result.h"
#include "session/job.h"
#include "session/statement_state.h"

namespace dipper::session {

/// Runs any statement but SOURCE, after waiting in the queue if the statement is a large one. Throws Error.
Result run_statement(StatementState& state, const hiveql::Statement& statement);
/// Begins a statement and runs `work`. After a Conflict, which changes nothing, `work` restarts from a new snapshot.
Result retry_on_conflict(StatementState& state, const std::function<Result()>& work);
/// The columns that a statement would give, or none if they cannot be known without changing something.
Result describe_statement(StatementState& state, const hiveql::Statement& statement);

// job_statements.cpp
Result show_jobs(const tables::CatalogScope& scope, Jobs& all, const hiveql::ShowJobs& show);
Result kill_query(const tables::CatalogScope& scope, Jobs& all, const hiveql::KillQuery& kill);

}  // namespace dipper::session

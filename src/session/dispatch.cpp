// What all statements have in common.
#include "session/dispatch.h"

#include "common/config/duration.h"
#include "common/os/disk_reserve.h"
#include "common/overloaded.h"
#include "engine/translation.h"
#include "session/jobs.h"
#include "statements/statements.h"
#include "tables/trash.h"

namespace dipper::session {
namespace {

template <typename... Kinds>
bool is_one_of(const hiveql::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement) || ...);
}

bool only_lists(const hiveql::Statement& statement) {
  using namespace hiveql;
  if (const auto* set = std::get_if<Set>(&statement)) return !set->value;
  return is_one_of<Explain, ShowNames, ShowTable, ShowPartitions, ShowPipes, ShowPipe, ShowIndexes, ShowJobs, ShowRoles,
                   ShowGrants, ShowTrash, DescribeTable, DescribeDatabase, DescribeFunction>(statement);
}

bool stores(const hiveql::Statement& statement) {
  using namespace hiveql;
  return !only_lists(statement) && !is_one_of<Query, Set, SetRole, Reset, Use, KillQuery>(statement);
}

/// These statements take locks as they go, and should not hold one while they queue.
bool needs_slot_first(const hiveql::Statement& statement) {
  using namespace hiveql;
  if (const auto* create = std::get_if<CreateTable>(&statement)) return create->query.has_value();
  return is_one_of<Insert, MultiInsert, Merge, Concatenate, AnalyzeTable, ApplyChanges, RunPipe, CreateIndex,
                   AlterIndex, OptimizeTable>(statement);
}

bool frees_space(const hiveql::Statement& statement) {
  using namespace hiveql;
  const auto* alter = std::get_if<AlterPartitions>(&statement);
  return is_one_of<DropTable, TruncateTable, PurgeTrash, DropDatabase, DropIndex, DropPipe>(statement) ||
         (alter != nullptr && std::holds_alternative<AlterPartitions::Drop>(alter->action));
}

/// A query needs the metastore only if it names a table.
bool may_do_without_metastore(const hiveql::Statement& statement) {
  using namespace hiveql;
  return is_one_of<Query, Set, SetRole, Reset, Use, ShowJobs, KillQuery>(statement);
}

/// The engine's memory is shared, so a query can find none left while another job fails for taking it all. A query
/// that has failed at once, while another job is under way, is therefore tried again.
Result retry_while_crowded(StatementState& state, const std::function<Result()>& work) {
  using namespace std::chrono_literals;
  for (const auto began = Job::Clock::now();; wait_out(50ms, state.context.cancellation)) {
    const auto tried = Job::Clock::now();
    try {
      return work();
    } catch (const Error& error) {
      const bool is_alone = state.jobs.under_way().size() == 1;
      const auto now = Job::Clock::now();
      if (error.code() != ErrorCode::OutOfMemory || is_alone || now - tried > 200ms || now - began > 3s) throw;
    }
    state.snapshots.release();
  }
}

Result refuse_source(const hiveql::RunFile& /*file*/) {
  throw Error(ErrorCode::Unsupported, "SOURCE would read a file on the server",
              Hint{"have the client run the script, as beeline's !run does"});
}

}  // namespace

Result retry_on_conflict(StatementState& state, const std::function<Result()>& work) {
  constexpr int kAttempts = 10;
  for (int attempt = 1;; ++attempt) {
    state.begin();
    try {
      return work();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Conflict || attempt == kAttempts) throw;
    }
    state.snapshots.release();
    state.names.forget_pins();
  }
}

Result run_statement(StatementState& state, const hiveql::Statement& statement) {
  if (state.context.is_read_only && stores(statement)) {
    throw Error(ErrorCode::Denied, "the statement would write, but the client asked for a read-only transaction");
  }
  state.expects_rows = only_lists(statement) || is_one_of<hiveql::Query, hiveql::ApplyChanges>(statement);
  state.context.keeps_rows =
      is_one_of<hiveql::CreateTable, hiveql::Insert, hiveql::MultiInsert, hiveql::ApplyChanges>(statement);
  const DiskReserve reserve(state.context.instance.home());
  const bool was_full = frees_space(statement) && reserve.release_if_full();
  if (stores(statement) && !frees_space(statement)) reserve.keep();
  if (!may_do_without_metastore(statement)) state.stores.deliver_outbox();
  if (needs_slot_first(statement)) state.context.acquire_slot(UINT64_MAX);
  const auto attempt = [&] {
    statements::authorize(state.scope, statement);
    Result result =
        std::visit(Overloaded{[](const hiveql::RunFile& file) { return refuse_source(file); },
                              [&](const hiveql::ShowJobs& show) { return show_jobs(state.scope, state.jobs, show); },
                              [&](const hiveql::KillQuery& kill) { return kill_query(state.scope, state.jobs, kill); },
                              [&](const auto& each) { return statements::run(state.scope, each); }},
                   statement);
    state.has_written = stores(statement);
    if (std::exchange(state.writes.has_used_trash, false)) {
      state.snapshots.release();
      empty_expired_trash(state.scope, tables::TrashReach::Everywhere);
    }
    if (was_full && !state.stores.catalog().trash().list(INT64_MAX).empty()) {
      state.context.notice("the home folder's disk is nearly full; SHOW TRASH lists what PURGE TABLE can still free");
    }
    return result;
  };
  if (!is_one_of<hiveql::Query>(statement)) return retry_on_conflict(state, attempt);
  return retry_while_crowded(state, [&] { return retry_on_conflict(state, attempt); });
}

Result describe_statement(StatementState& state, const hiveql::Statement& statement) {
  if (only_lists(statement)) return run_statement(state, statement);
  const auto* query = std::get_if<hiveql::Query>(&statement);
  if (query == nullptr) return {};
  state.begin();
  engine::Translation translation = engine::translate(*query, state.binder, state.context.dialect);
  return {std::move(translation.columns), std::move(translation.headings)};
}

}  // namespace dipper::session

#include "session/statement_state.h"

#include <fmt/format.h>

#include "pipes/target.h"

namespace dipper::session {

StatementState::StatementState(std::shared_ptr<execution::SessionState> session, Jobs& all_jobs)
    : jobs(all_jobs),
      context(std::move(session)),
      // Whoever can open Spark's pages could read there what another user asks for.
      executor(context, counters,
               {[this] { policies.begin_reading(); }, [this] { snapshots.narrow(); },
                [this] { return access.is_checked(); }}),
      binder(scope, pipes::read_pipe) {}

void StatementState::begin() {
  context.fix_dialect();
  writes.rows = 0;
  executor.restart();
  counters.restart(context);
}

void StatementState::finish(bool has_succeeded) {
  snapshots.release();
  access.record();
  if (counters.topics() && policies.restrictions() == 0) context.session->note_skipped(counters.topics()->skipped());
  if (const std::uint64_t bad = stats().bad_records; bad > 0 && has_succeeded) {
    context.notice(
        fmt::format("{} bad record{} skipped or read with NULLs; see dipper.bad.records, and a topic's `__error`", bad,
                    bad == 1 ? " was" : "s were"));
  }
}

execution::Progress StatementState::progress() const {
  return policies.restrictions() > 0 ? execution::Progress() : counters.progress();
}

execution::Stats StatementState::stats() const {
  return policies.restrictions() > 0 ? execution::Stats() : counters.stats();
}

}  // namespace dipper::session

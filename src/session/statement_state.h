#pragma once

#include <atomic>

#include "tables/scopes.h"

namespace dipper::session {

class Jobs;

/// Owns the objects of one statement, for its job. Only session/ sees this struct. Statements get a part of `scope`.
struct StatementState {
  StatementState(std::shared_ptr<execution::SessionState> session, Jobs& all_jobs);

  /// Fixes the statement's time and dialect, and starts its counters. Each attempt at the statement begins here.
  void begin();
  /// Ends the snapshots, and writes the audit trail.
  void finish(bool has_succeeded);
  /// The scans' counters so far. They are empty if a mask or a row filter applies to the user. Thread-safe.
  [[nodiscard]] execution::Progress progress() const;
  [[nodiscard]] execution::Stats stats() const;

  Jobs& jobs;
  execution::Context context;
  execution::Stores stores{context};
  execution::Credentials credentials{context, stores.catalog()};
  execution::Counters counters;
  /// The members below only keep this scope, so it can refer to them before they are constructed.
  tables::WriteScope scope{{{context, context.settings, context.dialect, stores, stores.catalog(), credentials, names,
                             topics, access, policies},
                            snapshots,
                            executor,
                            binder},
                           writes};
  tables::Resolver names{scope};
  tables::Topics topics{scope};
  tables::Access access{scope};
  tables::Policies policies{scope};
  execution::Executor executor;
  execution::Snapshots snapshots{context, stores, counters, executor};
  tables::Binder binder;
  tables::Writes writes;

  // Any thread may read these two.
  std::atomic<bool> has_written = false;
  /// Known before the result is.
  std::atomic<bool> expects_rows = false;
};

}  // namespace dipper::session

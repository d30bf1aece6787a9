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
  /// Scan counters so far. Empty if a mask or row filter applies to the user. Thread-safe.
  [[nodiscard]] execution::Progress progress() const;
  [[nodiscard]] execution::Stats stats() const;

  Jobs& jobs;
  execution::Context context;
  execution::Stores stores{context};
  execution::Credentials credentials{context, stores.catalog()};
  execution::Counters counters;
  /// The members below only store a reference to the scope, so the scope can name them before they are constructed.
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

  // Any thread may read `has_written` and `expects_rows`.
  std::atomic<bool> has_written = false;
  /// Whether the statement will give rows. Set before the result exists.
  std::atomic<bool> expects_rows = false;
};

}  // namespace dipper::session

#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/recent_values.h"
#include "engine/duck/bridge.h"

namespace dipper::engine::duck {

struct LookUpPlan;

/// Runs look-ups by plans that it keeps. A look-up filters a few records of one topic, and selects from them.
///
/// A plan is found by all that DuckDB is told: the translated SQL, less the constants that it compares with, and the
/// table's definition. Each statement is translated anew, so names, rights, policies, settings and types need no
/// watching here. Thread-safe.
class LookUpCache {
 public:
  /// The job's rows, or null if DuckDB must plan and run the job. Its topic may then have been narrowed to a part.
  /// `connect` is called only once there is a plan to make or run. Throws Error.
  std::unique_ptr<RowStream> run(Job& job, const std::function<duckdb::ClientContext&()>& connect);

 private:
  /// Whether a recent call had the same key. A query that comes once is not worth a second plan.
  bool is_repeated(const std::string& key);

  /// By a query's shape, which of its literals are parameters. Empty if it is no look-up.
  RecentValues<std::vector<bool>> parameters_;
  /// Null for a query that turned out to be no look-up.
  RecentValues<std::shared_ptr<const LookUpPlan>> plans_;
  std::array<std::atomic<std::size_t>, 1024> recent_hashes_{};
};

}  // namespace dipper::engine::duck

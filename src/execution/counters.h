#pragma once

#include <memory>
#include <mutex>

#include "engine/tasks/task_ledger.h"
#include "execution/context.h"
#include "execution/result.h"
#include "lake/table.h"
#include "scan/context.h"

namespace dipper::execution {

/// Counts what one statement's scans have read. Any thread may call `progress` and `stats`.
class Counters {
 public:
  /// Resets the counters to zero, and forgets the statement's snapshots of topics.
  void restart(Context& context);

  /// `topics`, `files` and `tasks` are null before the first `restart`.
  [[nodiscard]] const std::shared_ptr<scan::Context>& topics() const { return topics_; }
  [[nodiscard]] const std::shared_ptr<lake::Counters>& files() const { return files_; }
  [[nodiscard]] const std::shared_ptr<engine::TaskLedger>& tasks() const { return tasks_; }

  /// Scan counters so far. The job adds the elapsed time and the number of rows.
  [[nodiscard]] Progress progress() const;
  [[nodiscard]] Stats stats() const;

 private:
  /// Blocks `progress` and `stats` while the counters are replaced.
  mutable std::mutex mutex_;
  std::shared_ptr<scan::Context> topics_;
  std::shared_ptr<lake::Counters> files_;
  std::shared_ptr<engine::TaskLedger> tasks_;
};

}  // namespace dipper::execution

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/tasks/cluster.h"
#include "lake/table.h"
#include "scan/context.h"

namespace dipper::engine {

/// What one attempt at a task did. The format is the same in every release, so a mismatched worker can be refused.
struct TaskReport {
  struct File {
    std::string partition;
    std::string path;
  };

  /// Copies the counters of the task's scans into the report.
  void count(const scan::Counters& topics, const lake::Counters& tables);
  [[nodiscard]] std::string save() const;

  std::uint64_t rows = 0;
  /// An order-independent digest of the rows, or 0 if no other task depends on which rows this task produced.
  std::uint64_t digest = 0;
  std::map<std::string, std::uint64_t> counters;
  std::vector<std::string> notices;
  std::vector<File> files;
  std::optional<Error> error;
};

/// The progress of a statement's tasks.
struct TaskProgress {
  /// The numbers of tasks that one worker has finished.
  struct Done {
    std::uint64_t scans = 0;
    std::uint64_t shuffles = 0;
    std::uint64_t all = 0;
  };

  std::uint64_t done = 0;
  std::uint64_t planned = 0;
  std::map<std::string, Done> workers;
};

/// Adds up the reports of one statement's tasks. Thread-safe.
class TaskLedger {
 public:
  TaskLedger(std::shared_ptr<scan::Context> scans, std::shared_ptr<lake::Counters> files)
      : scans_(std::move(scans)), files_(std::move(files)) {}

  std::int64_t new_id() { return ++last_id_; }
  /// Registers the tasks of a stage and of its inputs. Call before they start.
  void expect(const Stage& stage);
  /// Counts only a task's first report. Throws the task's Error, or Conflict if an earlier attempt gave other rows.
  void take(const ClusterRun::Message& report);
  /// The report of each task of a finished stage. Throws Conflict if a report is missing.
  [[nodiscard]] std::vector<TaskReport> reports_of(std::int64_t stage) const;
  [[nodiscard]] TaskProgress progress() const;

 private:
  struct Entry {
    Stage::Source source;
    std::vector<std::optional<TaskReport>> reports;
  };

  std::shared_ptr<scan::Context> scans_;
  std::shared_ptr<lake::Counters> files_;
  std::atomic<std::int64_t> last_id_ = 0;
  mutable std::mutex mutex_;
  std::map<std::int64_t, Entry> stages_;
  TaskProgress progress_;
};

}  // namespace dipper::engine

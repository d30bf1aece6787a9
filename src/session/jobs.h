#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "session/job.h"
#include "session/query_queue.h"

namespace dipper::session {

/// A process's jobs, and the query queue in which long jobs wait for a slot. Thread-safe.
class Jobs {
 public:
  struct Options {
    /// How many long jobs may run at once (0 for no limit), and how many may wait.
    std::size_t running = 0;
    std::size_t queued = 0;
    /// A query that reads more than this many rows is long.
    std::uint64_t short_rows = 0;
    /// How long a result waits to be fetched (0 for no limit), and how long an ended job stays listed.
    Job::Clock::duration idle{};
    Job::Clock::duration listed = std::chrono::hours(1);
    /// Called when a listed job ends, on the thread that ended the job.
    std::function<void(const Job&)> on_end;
  };

  explicit Jobs(Options options) : options_(std::move(options)) {}

  /// The listed jobs: first the ended jobs, then the jobs under way.
  [[nodiscard]] std::vector<std::shared_ptr<Job>> listed() const;
  /// All jobs under way, including unlisted jobs.
  [[nodiscard]] std::vector<std::shared_ptr<Job>> under_way() const;
  /// Enforces the times in the options, and each job's timeout. Call several times a second.
  void enforce_timeouts();
  /// Refuses users' jobs from now on.
  void close() { is_closed_ = true; }

  // The methods below are only for a Session and its jobs.
  std::string new_id();
  /// Throws Busy.
  void add(const std::shared_ptr<Job>& job);
  void retire(const std::shared_ptr<Job>& job);
  /// The queue in which a job that reads this many rows must wait. Null if the job need not.
  QueryQueue* queue_for(const Job& job, std::uint64_t rows);

 private:
  /// Each scheduled run holds fetch buffers and row groups, so this bounds their memory.
  static constexpr std::size_t kScheduledSlots = 8;

  Options options_;
  QueryQueue users_queue_{options_.running, options_.queued};
  QueryQueue scheduled_queue_{kScheduledSlots, SIZE_MAX};
  std::atomic<std::uint64_t> made_ = 0;
  std::atomic<bool> is_closed_ = false;

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Job>> under_way_;
  std::deque<std::shared_ptr<Job>> ended_;
};

}  // namespace dipper::session

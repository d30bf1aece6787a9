#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/cancellation.h"
#include "session/job.h"

namespace dipper::session {

/// A process's jobs, and the turns that the long ones take. Thread-safe.
class Jobs {
 public:
  struct Options {
    /// Long jobs that may run at once, or 0 for any number, and those that may wait.
    std::size_t running = 0;
    std::size_t queued = 0;
    /// A query that reads more rows is long.
    std::uint64_t short_rows = 0;
    /// For how long a result waits to be fetched, or 0 for ever, and for how long one that has ended is listed.
    Job::Clock::duration idle{};
    Job::Clock::duration listed = std::chrono::hours(1);
    /// Is told of each listed job's end, on the thread that ended it.
    std::function<void(const Job&)> on_end;
  };

  explicit Jobs(Options options) : options_(std::move(options)) {}

  /// Those that have ended, then the others.
  [[nodiscard]] std::vector<std::shared_ptr<Job>> listed() const;
  /// With those that are not listed.
  [[nodiscard]] std::vector<std::shared_ptr<Job>> under_way() const;
  /// Enforces the times in the options, and jobs' timeouts. Call it several times a second.
  void enforce_timeouts();
  /// Refuses users' jobs from now on.
  void close() { is_closed_ = true; }

  // These are for a Session and its jobs.
  std::string new_id();
  /// Throws Busy.
  void add(const std::shared_ptr<Job>& job);
  void retire(const std::shared_ptr<Job>& job);
  [[nodiscard]] bool is_long(std::uint64_t rows) const { return options_.running > 0 && rows > options_.short_rows; }
  /// Waits in order of arrival, after telling `on_wait` how many are ahead. Throws Busy or Cancelled.
  void acquire_slot(const Cancellation& cancellation, const std::function<void(std::size_t ahead)>& on_wait);
  void release_slot();

 private:
  Options options_;
  std::atomic<std::uint64_t> made_ = 0;
  std::atomic<bool> is_closed_ = false;

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Job>> under_way_;
  std::deque<std::shared_ptr<Job>> ended_;
  std::condition_variable slot_released_;
  std::size_t slots_in_use_ = 0;
  std::list<const Cancellation*> waiting_;
};

}  // namespace dipper::session

#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <mutex>

#include "common/cancellation.h"

namespace dipper::session {

/// The slots in which long jobs run, and the jobs that wait for one in order of arrival. Thread-safe.
class QueryQueue {
 public:
  /// How many slots there are, and how many jobs may wait.
  QueryQueue(std::size_t slots, std::size_t most_waiting) : slots_(slots), most_waiting_(most_waiting) {}

  /// Waits for a slot, after telling `on_wait` how many jobs are ahead. Throws Busy or Cancelled.
  void acquire(const Cancellation& cancellation, const std::function<void(std::size_t ahead)>& on_wait);
  /// For a job that had a slot before: waits ahead of the others. Throws Cancelled.
  void acquire_again(const Cancellation& cancellation);
  /// Takes a slot at once, even if none is free. No waiting job starts until one is.
  void take();
  void release();

 private:
  using Waiting = std::list<const Cancellation*>;

  [[nodiscard]] bool is_free() const { return in_use_ < slots_; }
  void wait_at(Waiting::iterator place, std::unique_lock<std::mutex>& lock);

  std::size_t slots_;
  std::size_t most_waiting_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::size_t in_use_ = 0;
  Waiting waiting_;
};

}  // namespace dipper::session

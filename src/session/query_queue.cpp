#include "session/query_queue.h"

#include <fmt/format.h>

#include <chrono>

namespace dipper::session {

void QueryQueue::acquire(const Cancellation& cancellation, const std::function<void(std::size_t)>& on_wait) {
  std::unique_lock lock(mutex_);
  if (!is_free() || !waiting_.empty()) {
    if (waiting_.size() >= most_waiting_) {
      throw Error(ErrorCode::Busy,
                  fmt::format("the server is busy: {} long statements run, and {} wait", in_use_, waiting_.size()),
                  Hint{"try again later; SHOW JOBS lists yours, and dipper.server.max.queued is the limit"});
    }
    on_wait(waiting_.size());
  }
  wait_at(waiting_.insert(waiting_.end(), &cancellation), lock);
}

void QueryQueue::acquire_again(const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  wait_at(waiting_.insert(waiting_.begin(), &cancellation), lock);
}

void QueryQueue::wait_at(Waiting::iterator place, std::unique_lock<std::mutex>& lock) {
  const Cancellation& cancellation = **place;
  while (!cancellation.requested() && (!is_free() || place != waiting_.begin())) {
    released_.wait_for(lock, std::chrono::milliseconds(50));
  }
  waiting_.erase(place);
  released_.notify_all();
  cancellation.check();
  ++in_use_;
}

void QueryQueue::take() {
  const std::scoped_lock lock(mutex_);
  ++in_use_;
}

void QueryQueue::release() {
  const std::scoped_lock lock(mutex_);
  --in_use_;
  if (is_free()) released_.notify_all();
}

}  // namespace dipper::session

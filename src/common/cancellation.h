#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>

#include "common/error.h"

namespace dipper {

/// A request to stop, which any thread may make. Code that waits or loops checks at least ten times a second.
class Cancellation {
 public:
  using Clock = std::chrono::steady_clock;

  void request() { requested_ = true; }
  void reset() { requested_ = false; }
  [[nodiscard]] bool requested() const {
    return requested_ || (deadline_ && (Clock::now() > *deadline_ || (outer_ != nullptr && outer_->requested())));
  }

  /// Throws Cancelled once a stop is requested.
  void check() const {
    if (requested()) throw Error(ErrorCode::Cancelled, "the statement was cancelled");
  }

  /// Makes a stop count as requested after `time`, or once `outer` has a request. Call before the work starts.
  void expire_after(Clock::duration time, const Cancellation* outer = nullptr) {
    deadline_ = Clock::now() + time;
    outer_ = outer;
  }

  /// Sets what to call, from any thread and perhaps repeatedly, while the work is stalled. Call before the work starts.
  void on_stall(std::function<void()> listener) { on_stall_ = std::move(listener); }
  /// Reports that the work has waited since that time for another service, or for a lock. A long wait is a stall.
  void note_wait(Clock::time_point since) const {
    if (on_stall_ && Clock::now() - since > std::chrono::milliseconds(100)) on_stall_();
  }

 private:
  std::atomic<bool> requested_ = false;
  std::optional<Clock::time_point> deadline_;
  const Cancellation* outer_ = nullptr;
  std::function<void()> on_stall_;
};

}  // namespace dipper

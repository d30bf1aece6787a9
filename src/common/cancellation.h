#pragma once

#include <atomic>

#include "common/error.h"

namespace dipper {

/// A request to stop, which any thread may make. Code that waits or loops checks at least ten times a second.
class Cancellation {
 public:
  void request() { requested_ = true; }
  void reset() { requested_ = false; }
  [[nodiscard]] bool requested() const { return requested_; }

  /// Throws Cancelled once a stop is requested.
  void check() const {
    if (requested_) throw Error(ErrorCode::Cancelled, "the statement was cancelled");
  }

 private:
  std::atomic<bool> requested_ = false;
};

}  // namespace dipper

#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace dipper::security {

/// Computes the delays around a password check. Failures slow the answers for that name and that address. Only an
/// address that has failed must queue, so nobody can lock a user out from another address. Thread-safe.
class Throttle {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Throttle(std::function<Clock::time_point()> now = Clock::now) : now_(std::move(now)) {}

  /// Throws Busy if the queue is too long.
  Clock::duration before_attempt(const std::string& name, const std::string& address);
  Clock::duration after_failure(const std::string& name, const std::string& address);
  /// Frees the attempt's slot in the queue.
  void after_success(const std::string& name, const std::string& address);

 private:
  struct Record {
    /// Each failure moves this time later, so the time remaining measures the number of recent failures.
    Clock::time_point forgiven;
    Clock::time_point next_turn;
  };

  std::function<Clock::time_point()> now_;
  std::mutex mutex_;
  /// Names are in lower case, because a directory ignores letter case.
  std::map<std::string, Record> names_;
  std::map<std::string, Record> addresses_;
  Clock::time_point next_sweep_;
};

}  // namespace dipper::security

#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace dipper::security {

/// Says how long to wait around a check of a password. Failures slow the answers to a name and to an address. Only an
/// address that has failed is made to queue, so nobody can lock a user out from elsewhere. Thread-safe.
class Throttle {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Throttle(std::function<Clock::time_point()> now = Clock::now) : now_(std::move(now)) {}

  /// Throws Busy if the queue is too long.
  Clock::duration before_attempt(const std::string& name, const std::string& address);
  Clock::duration after_failure(const std::string& name, const std::string& address);
  /// Gives back the attempt's place in the queue.
  void after_success(const std::string& name, const std::string& address);

 private:
  struct Record {
    /// Each failure puts this off, so the time that is left counts the recent ones.
    Clock::time_point forgiven;
    Clock::time_point next_turn;
  };

  std::function<Clock::time_point()> now_;
  std::mutex mutex_;
  /// A name is in lower case, since a directory ignores that.
  std::map<std::string, Record> names_;
  std::map<std::string, Record> addresses_;
  Clock::time_point next_sweep_;
};

}  // namespace dipper::security

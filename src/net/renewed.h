#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/cancellation.h"

namespace dipper::net {

using WallClock = std::chrono::system_clock;

/// A secret that is fetched again once half of its remaining life has passed. `Secret` has an optional `expiry`. While
/// a secret is valid, a failed renewal is no error, and no thread waits for another's renewal. Thread-safe.
template <typename Secret>
class Renewed {
 public:
  /// The one that the whole process keeps under this name, which must differ for secrets that may differ.
  static std::shared_ptr<Renewed> named(const std::string& name) {
    constexpr std::size_t kMostNames = 256;
    // Threads may still use these while the process ends.
    static auto& mutex = *new std::mutex;
    static auto& all = *new std::map<std::string, std::shared_ptr<Renewed>>;
    const std::scoped_lock lock(mutex);
    if (all.size() >= kMostNames && !all.contains(name)) all.clear();
    std::shared_ptr<Renewed>& found = all[name];
    if (!found) found = std::make_shared<Renewed>();
    return found;
  }

  /// Throws what `fetch` throws, or Cancelled.
  Secret get(const Cancellation& cancellation, const std::function<Secret()>& fetch) {
    std::unique_lock lock(mutex_);
    while (is_fetching_ && !is_valid()) {
      cancellation.check();
      fetched_.wait_for(lock, std::chrono::milliseconds(50));
    }
    if (secret_ && (is_fetching_ || WallClock::now() < renewal_)) return *secret_;
    is_fetching_ = true;
    lock.unlock();
    std::optional<Secret> fresh;
    std::exception_ptr failure;
    try {
      fresh = fetch();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    is_fetching_ = false;
    fetched_.notify_all();
    if (failure && !is_valid()) std::rethrow_exception(failure);
    return keep(fresh ? std::move(*fresh) : *secret_);
  }

  /// Takes a secret that came by another way.
  void set(Secret secret) {
    const std::scoped_lock lock(mutex_);
    keep(std::move(secret));
  }

  /// Drops a secret that its service has refused.
  void forget() {
    const std::scoped_lock lock(mutex_);
    secret_.reset();
  }

 private:
  [[nodiscard]] bool is_valid() const { return secret_ && (!secret_->expiry || WallClock::now() < *secret_->expiry); }

  const Secret& keep(Secret secret) {
    constexpr std::chrono::minutes kLifeWithoutExpiry(30);
    constexpr std::chrono::milliseconds kShortestPause(200);
    const WallClock::time_point now = WallClock::now();
    const WallClock::duration life = secret.expiry.value_or(now + kLifeWithoutExpiry) - now;
    renewal_ = now + std::max<WallClock::duration>(life / 2, kShortestPause);
    return secret_.emplace(std::move(secret));
  }

  std::mutex mutex_;
  std::condition_variable fetched_;
  std::optional<Secret> secret_;
  WallClock::time_point renewal_;
  bool is_fetching_ = false;
};

/// The time that lies so many milliseconds after `start`. A number from another program cannot make it overflow.
inline WallClock::time_point after_ms(WallClock::time_point start, std::int64_t milliseconds) {
  constexpr std::int64_t kLongest = std::int64_t{1} << 42;
  return start + std::chrono::milliseconds(std::clamp<std::int64_t>(milliseconds, 0, kLongest));
}

}  // namespace dipper::net

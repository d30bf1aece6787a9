#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>

#include "common/memory/account.h"

namespace dipper::memory {

/// The process's resident memory, as the kernel counts it. Allocates nothing.
std::uint64_t resident_bytes();

/// The limit on the process's resident memory. Threads that allocate notice a shortage, and one thread, the guard,
/// relieves it. Nothing here allocates. Thread-safe.
class Limit {
 public:
  static Limit& of_process();

  /// 0 means that there is no limit, and no guard.
  void set(std::uint64_t bytes) { bytes_ = bytes; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  /// The resident memory, plus what the waiting threads are about to allocate.
  [[nodiscard]] std::uint64_t demand() const { return resident_bytes() + awaited_; }

  /// Wakes the guard if the process is past the limit.
  void check();
  /// Waits until `bytes` more fit, or the account is closed. The wait is bounded, since the caller may hold a lock that
  /// the guard needs.
  void await_room(std::uint64_t bytes, const Account& account);

  /// For the guard: waits for a shortage, or until the deadline. Returns false on a stop.
  bool await_shortage(const std::stop_token& stop, std::chrono::steady_clock::time_point deadline);
  /// For the guard: has the waiting threads look again.
  void announce_relief() { relieved_.notify_all(); }

 private:
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> awaited_ = 0;
  std::mutex mutex_;
  bool is_short_ = false;
  std::condition_variable shortage_;
  std::condition_variable relieved_;
};

}  // namespace dipper::memory

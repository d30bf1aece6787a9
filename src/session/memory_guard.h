#pragma once

#include <cstdint>
#include <thread>

#include "engine/database.h"
#include "session/jobs.h"

namespace dipper::session {

/// Holds the process to the database's memory limit. Past the limit, a thread gives freed pages back, then spills, and
/// then ends the jobs that hold the most. It also gives freed pages back every few seconds. A process may have one
/// guard at a time. Both arguments must outlive it.
class MemoryGuard {
 public:
  MemoryGuard(engine::Database& database, Jobs& jobs);
  MemoryGuard(const MemoryGuard&) = delete;
  MemoryGuard& operator=(const MemoryGuard&) = delete;
  ~MemoryGuard();

  /// Frees the results that have waited longest for their clients, if all such results hold over a third of the limit.
  /// Call several times a second. Thread-safe.
  void limit_idle_results();

 private:
  void relieve();
  /// Returns how many bytes the ended jobs held.
  std::int64_t end_idle_results(std::int64_t kept_bytes, std::int64_t wanted_bytes);
  void end_largest_jobs(std::int64_t wanted_bytes);

  engine::Database& database_;
  Jobs& jobs_;
  std::int64_t limit_;
  std::jthread thread_;
};

}  // namespace dipper::session

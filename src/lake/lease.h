#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "catalog/commit_log.h"
#include "common/os/byte_locks.h"

namespace dipper::lake {

/// A reader's claim on the commits after its version. A claimed commit stays in the log, and keeps the files that it
/// removed. The lease covers every folder until it is narrowed. Calls throw Storage. Thread-safe.
class Lease {
 public:
  /// Covers every version, until `start_at` is called.
  explicit Lease(ByteLocks locks);
  void start_at(std::int64_t version);

  /// Notes that the reader reads the folder, and all that lies below it.
  void add(const std::string& folder);
  /// Gives up the claim on the folders that have not been added.
  void narrow();
  /// Whether every commit to the folder since the version is claimed, provided that the folder is added now.
  [[nodiscard]] bool can_cover(const std::string& folder) const;
  /// The stores of the folders.
  [[nodiscard]] std::set<std::string> stores() const;
  void release();

 private:
  [[nodiscard]] bool has(const std::string& folder) const;
  void lock(const std::string& folder);

  mutable std::mutex mutex_;
  ByteLocks locks_;
  std::int64_t version_ = 0;
  std::set<std::string> folders_;
  bool is_narrow_ = false;
};

/// Finds out whether any process's lease claims a commit. Remembers the claims that it finds. Not thread-safe.
class Claims {
 public:
  /// The locks must outlive this object.
  explicit Claims(const ByteLocks& locks) : locks_(locks) {}

  bool include(const catalog::Commit& commit);

 private:
  [[nodiscard]] bool is_leased(const std::string& root, std::int64_t version) const;

  const ByteLocks& locks_;
  /// For each root, the lowest version of a commit that was found to be claimed.
  std::map<std::string, std::int64_t> claimed_from_;
};

}  // namespace dipper::lake

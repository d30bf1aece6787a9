#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "common/os/byte_locks.h"
#include "metastore/client.h"

/// How Iceberg's writers keep one another from overwriting a commit in a metastore. Some take the table's lock, and
/// some have `alter_table` check the table's `metadata_location`, so Dipper does both.
namespace dipper::metastore {

inline constexpr const char* kExpectedKey = "expected_parameter_key";
inline constexpr const char* kExpectedValue = "expected_parameter_value";
/// How the refusal begins if that check fails. Iceberg's library looks for these words.
inline constexpr std::string_view kTableModified =
    "The table has been modified. The parameter value for key 'metadata_location' is";

/// A metastore's exclusive lock on an Iceberg table, unless the table's `engine.hive.lock-enabled` is false. Calls
/// throw as `Client` does, or LimitExceeded.
class TableLock {
 public:
  /// Waits for the lock. `lock_file` is the home's, by which a lock that a killed process has left is recognised.
  TableLock(const Client& client, const std::filesystem::path& lock_file, const catalog::Table& table);
  TableLock(const TableLock&) = delete;
  TableLock& operator=(const TableLock&) = delete;
  ~TableLock() { release(); }

  /// A client that no cancellation stops, for the calls that must get their answers.
  Client& steady_client() { return steady_; }

 private:
  /// Returns whether the lock is held at once.
  bool request(const catalog::Table& table, const std::string& agent);
  void release_leftovers(const catalog::Table& table, const std::string& agent);
  void release();

  Cancellation never_;
  Client steady_;
  std::string subject_;
  ByteLocks own_turn_;
  std::optional<std::int64_t> id_;
};

/// Sends `alter_table`. For an Iceberg table, the metastore is asked to check that `named` has its current metadata
/// file.
void send_alter_table(Client& client, const catalog::Table& named, const Record& record, bool cascades = false);

/// Replaces `before`, the table as `record` has it, by `next`. Returns false if another writer came first. Throws
/// OutcomeUnknown if the answer is lost, unless the metastore then shows the commit.
bool commit_metadata(Client& client, const Record& record, const catalog::Table& before, const catalog::Table& next);

}  // namespace dipper::metastore

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "catalog/catalog.h"
#include "common/os/byte_locks.h"
#include "storage/storage.h"

/// Files as tables. docs/commits.md has the protocol that Lake, Snapshot and Commit follow.
namespace dipper::lake {

/// The hidden folder, in a table's, where commits keep files that are not yet or no longer part of it.
inline constexpr std::string_view kWorkFolder = "_dipper";

/// The folders whose changes one catalog logs. The catalog must outlive it. Thread-safe.
class Lake {
 public:
  /// Gives the files as a user may reach them. With short patience, no cancellation stops it.
  using Opener = std::function<std::unique_ptr<storage::Storage>(const std::string& user, storage::Patience)>;

  /// `user` is the one for whom it acts in HDFS, or empty.
  Lake(catalog::Catalog& log, Opener open, std::filesystem::path lock_file, std::string user = {})
      : log_(log),
        open_(std::move(open)),
        user_(std::move(user)),
        storage_(open_(user_, storage::Patience::Full)),
        lock_file_(std::move(lock_file)) {}

  catalog::Catalog& log() { return log_; }
  storage::Storage& storage() { return *storage_; }
  [[nodiscard]] const std::string& user() const { return user_; }
  /// A new holder of locks.
  [[nodiscard]] ByteLocks locks() const { return ByteLocks(lock_file_); }

  /// Settles every commit whose writer is gone. One that cannot be settled gives a notice and stays in the log, which
  /// keeps readers right.
  void tidy(const NoticeSink& notice);
  /// Undoes a commit that is still pending, finishes one that is not, and forgets it unless an older snapshot is in
  /// use. The caller holds its lock. It can be repeated after a failure at any point.
  void settle(catalog::Commit commit);

 private:
  void undo(storage::Storage& storage, catalog::Commit& commit);
  void retire(storage::Storage& storage, catalog::Commit& commit);
  void forget(storage::Storage& storage, const catalog::Commit& commit);

  catalog::Catalog& log_;
  Opener open_;
  std::string user_;
  std::unique_ptr<storage::Storage> storage_;
  std::filesystem::path lock_file_;
};

/// The bytes of the lock file below this stand for the log's versions, and the others for names.
inline constexpr std::int64_t kVersionBytes = std::int64_t{1} << 60;
/// Locks a commit's or a pipe's id, or a table's location.
[[nodiscard]] bool try_lock_name(ByteLocks& locks, std::string_view name);
[[nodiscard]] bool is_name_locked(const ByteLocks& locks, std::string_view name);

std::string work_folder(const std::string& root, const std::string& commit_id);
/// An empty folder that proves a commit unfinished. It is there from before the commit's first file gets its final
/// name, until the commit is undone or no longer can be.
std::string pending_mark(const std::string& root, const std::string& commit_id);
inline constexpr std::string_view kRetiredPrefix = "removed-";
/// Where the removed file of that index waits for its last reader.
std::string retired_path(const std::string& root, const std::string& commit_id, std::size_t index);

}  // namespace dipper::lake

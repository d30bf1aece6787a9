#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "catalog/catalog.h"
#include "common/os/byte_locks.h"
#include "storage/storage.h"

/// Tables stored as files. docs/commits.md describes the protocol that Lake, Snapshot and Commit follow.
namespace dipper::lake {

/// The hidden folder inside a table's folder. Commits keep files there that are not yet or no longer in the table.
inline constexpr std::string_view kWorkFolder = "_dipper";

/// The folders whose changes one catalog logs. The catalog must outlive the lake. Thread-safe.
class Lake {
 public:
  /// Opens the storage with a user's rights. Storage opened with Patience::Short ignores cancellation.
  using Opener = std::function<std::unique_ptr<storage::Storage>(const std::string& user, storage::Patience)>;

  /// `user` is the user for whom the lake acts in HDFS, or empty.
  Lake(catalog::Catalog& log, Opener open, std::filesystem::path lock_file, std::string user = {})
      : log_(log),
        open_(std::move(open)),
        user_(std::move(user)),
        storage_(open_(user_, storage::Patience::Full)),
        lock_file_(std::move(lock_file)) {}

  catalog::Catalog& log() { return log_; }
  storage::Storage& storage() { return *storage_; }
  [[nodiscard]] const std::string& user() const { return user_; }
  /// A new, independent holder of locks on the lake's lock file.
  [[nodiscard]] ByteLocks locks() const { return ByteLocks(lock_file_); }

  /// Settles every commit whose writer is gone. A commit that cannot be settled gives a notice and stays in the log, so
  /// readers still see the right files. If `stores` is given, no other remote store is contacted, as it may be down.
  void tidy(const NoticeSink& notice, const std::optional<std::set<std::string>>& stores = std::nullopt);
  /// Undoes a pending commit or finishes a decided commit, then drops the commit from the log unless an older snapshot
  /// is in use. The caller must hold the commit's lock. Safe to repeat after a failure at any point.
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

/// In the lock file, offsets below this stand for the log's versions, and as many offsets after them stand for names.
inline constexpr std::int64_t kVersionBytes = std::int64_t{1} << 60;
/// FNV-1a. Every release must choose the same bytes, which std::hash does not promise.
std::uint64_t lock_hash(std::string_view name);
/// Locks a commit's or a pipe's id, or a table's location.
[[nodiscard]] bool try_lock_name(ByteLocks& locks, std::string_view name);
[[nodiscard]] bool is_name_locked(const ByteLocks& locks, std::string_view name);

std::string work_folder(const std::string& root, const std::string& commit_id);
/// The path of an empty folder that marks a commit as unfinished. The mark exists from before the commit's first file
/// gets its final name, until the commit is undone or can no longer be undone.
std::string pending_mark(const std::string& root, const std::string& commit_id);
inline constexpr std::string_view kRetiredPrefix = "removed-";
/// The path at which a commit's removed file number `index` is kept until its last reader is done.
std::string retired_path(const std::string& root, const std::string& commit_id, std::size_t index);

}  // namespace dipper::lake

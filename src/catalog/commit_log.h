#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/store.h"

/// The log of writes to table folders that have left files to finish, undo or hide. See docs/commits.md.
namespace dipper::catalog {

struct RemovedFile {
  std::string path;
  std::uint64_t size = 0;
  std::int64_t modified = 0;
};

/// A commit's changes below one folder, `root`. File and folder paths are relative to `root`; empty means `root`.
struct Change {
  std::string root;
  std::vector<std::string> added;
  std::vector<RemovedFile> removed;
  /// Folders to remove, if they are empty, when the commit is undone.
  std::vector<std::string> made;
  /// Folders to remove, if they are empty, when the commit is finished.
  std::vector<std::string> vacated;
  /// Whether the definition or the partitions of the table at the root change too.
  bool redefines = false;
  /// Whether the commit has a staging folder here, to which other machines write.
  bool has_workshop = false;
  /// The folder that receives the removed files, under their relative paths. Empty if the files are deleted.
  std::string trash;
};

struct Commit {
  enum class State : std::uint8_t { Pending, Committed, Aborted };

  std::string id;
  State state = State::Pending;
  /// The log version at which the commit ended, or 0.
  std::int64_t version = 0;
  /// Whether the removed files have left their folders.
  bool retired = false;
  std::vector<Change> changes;
  /// The user for whom the writer acted in HDFS, or empty.
  std::string user;
  /// Whether the metastore has yet to accept the transaction. Until then, the commit may still be undone.
  bool awaits = false;
  /// Until this time, an undone writer's request may still reach a remote store. In seconds since 1970.
  std::int64_t until = 0;
  /// Whether the writer marks each root before adding a file there. False for an entry of catalog format 5.
  bool is_marked = false;
};

struct CommitLog {
  /// Counts the commits that have ended.
  std::int64_t version = 0;
  std::vector<Commit> commits;
};

class CommitStore : public Store {
 public:
  using Store::Store;

  /// Reads the version and the commits atomically.
  CommitLog log();
  std::int64_t version();
  std::optional<Commit> find(const std::string& id);
  virtual void put(const Commit& commit);
  void remove(const std::string& id);
  /// Raises the log's version, and returns the new version.
  std::int64_t next_version();
};

}  // namespace dipper::catalog

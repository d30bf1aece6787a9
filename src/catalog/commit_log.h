#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catalog/store.h"

/// The writes to tables' folders that have left something to finish, undo or hide. docs/commits.md describes them.
namespace dipper::catalog {

struct RemovedFile {
  std::string path;
  std::uint64_t size = 0;
  std::int64_t modified = 0;
};

/// What a commit does below one folder. The other paths are relative to it, so an empty one is that folder.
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
  /// Whether other machines write to its work folder.
  bool has_workshop = false;
  /// The folder that takes its removed files, under their relative paths. Empty if they are deleted.
  std::string trash;
};

struct Commit {
  enum class State : std::uint8_t { Pending, Committed, Aborted };

  std::string id;
  State state = State::Pending;
  /// The log's version that ended it, or 0.
  std::int64_t version = 0;
  /// Whether its removed files have left their folders.
  bool retired = false;
  std::vector<Change> changes;
  /// For whom its writer acted in HDFS, or empty.
  std::string user;
  /// Whether a metastore has yet to accept its transaction. Until then it may still be undone.
  bool awaits = false;
  /// In seconds since 1970: till when a request of its undone writer may still arrive at a store.
  std::int64_t until = 0;
  /// Whether its writer marks each root before it adds a file there. An entry of catalog format 5 does not.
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

  /// The version and the commits, as they are at one moment.
  CommitLog log();
  virtual void put(const Commit& commit);
  void remove(const std::string& id);
  /// Raises the log's version, and returns the new version.
  std::int64_t next_version();
};

}  // namespace dipper::catalog

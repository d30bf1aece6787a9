#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lake/lake.h"
#include "lake/snapshot.h"

namespace dipper::lake {

/// One all-or-nothing change to some folders. No snapshot sees the change until `decide` is part of a committed catalog
/// transaction. Until then, `settle` or the next Lake::tidy undoes the change. The lake must outlive the commit.
///
/// `table` is always the table's location, and `folder` is a partition's location, which may lie anywhere.
/// Calls throw the errors of Storage. Only staging is thread-safe.
class Commit {
 public:
  explicit Commit(Lake& lake);

  [[nodiscard]] const std::string& id() const { return record_.id; }
  /// Returns false if another writer has locked the table. The lock is released when the commit is destroyed.
  [[nodiscard]] bool try_lock(const std::string& table) { return try_lock_name(locks_, table); }

  /// A file name that has never been used. Snapshots rely on unique names, so only hidden files may have other names.
  std::string new_name(std::string_view suffix);
  /// Returns the path at which to write a file that the commit adds to `folder`.
  std::string stage(const std::string& table, const std::string& folder, std::string_view name);
  /// What `take` may do with its source file: leave it untouched, share its bytes with the new file, or move it.
  enum class Source : std::uint8_t { Kept, Shared, Spent };
  /// Adds the existing file at `from`, which must stay there until the commit is published.
  void take(const std::string& table, const std::string& folder, std::string_view name, const std::string& from,
            Source source);
  /// Creates a staging folder for files that will be passed to `take`. Settling the commit removes the folder.
  std::string make_staging_folder(const std::string& table);
  void remove(const std::string& table, const std::string& folder, const File& file);
  /// Creates the folder, even if the commit adds no file to it.
  void make_folder(const std::string& table, const std::string& folder);
  /// Removes all of a Reach::Everything listing, then the folder and its parents where that leaves them empty.
  void vacate(const std::string& table, const std::string& folder, const Listing& listing);
  void redefine(const std::string& table) { change_at(table).redefines = true; }
  /// The root folder under which the commit logs its changes to `folder`.
  static std::string root_for(const std::string& table, const std::string& folder);
  /// Makes the files removed so far below `root` go to the new folder `trash`. Returns the number of files.
  std::size_t keep_removed(const std::string& root, const std::string& trash);

  [[nodiscard]] bool removes(const File& file) const { return removed_.contains(file.path); }
  /// The folders that gain or lose a file that is not hidden.
  [[nodiscard]] std::set<std::string> changed_folders() const;

  /// Logs the intent, and moves the staged files into their folders. The tables must be locked. Throws Conflict if
  /// another program has changed a file that is to be removed.
  void publish();
  void decide();
  /// Finishes or undoes the commit, according to its state in the log.
  void settle();

 private:
  /// A root is a table's folder, or a partition's folder outside it. Files move only within a root, so on one disk.
  catalog::Change& change_for(const std::string& table, const std::string& folder);
  catalog::Change& change_at(const std::string& root);
  /// Logs a root before anything is created in it, so that a killed writer's files can be found.
  void log_root(catalog::Change& change);
  void mark(const catalog::Change& change);
  /// Returns the path at which to write the file.
  std::string add(catalog::Change& change, const std::string& folder, std::string_view name);
  /// Records which of `folder` and its parents the commit will create. Looks up each folder only once.
  void note_missing(catalog::Change& change, std::string folder);
  void check_removed(const catalog::Change& change);
  void publish(const catalog::Change& change);

  Lake& lake_;
  ByteLocks locks_;
  std::mutex mutex_;
  catalog::Commit record_;
  /// Each root's index among the changes of `record_`.
  std::map<std::string, std::size_t> roots_;
  std::set<std::string> logged_roots_;
  std::set<std::string> marked_roots_;
  std::set<std::string> removed_;
  /// The folders that must exist, by their roots.
  std::map<std::string, std::set<std::string>> folders_;
  std::set<std::string> looked_at_;
  /// Source and target paths in stores that cannot move files. They are copied after the intent has logged them all.
  std::vector<std::pair<std::string, std::string>> copies_;
  std::atomic<std::size_t> staged_ = 0;
};

/// Whether the file was named by a Dipper commit, and not by another engine.
bool is_own_file(std::string_view path);

}  // namespace dipper::lake

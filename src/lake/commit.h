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

/// One all-or-nothing change to some folders. Until `decide` is part of a catalog transaction that commits, no
/// snapshot sees it, and `settle` or the next Lake::tidy undoes it. The lake must outlive it.
///
/// `table` is always the location of the table, and `folder` that of a partition, which may lie anywhere.
/// Calls throw as the storage does. Only staging is thread-safe.
class Commit {
 public:
  explicit Commit(Lake& lake);

  [[nodiscard]] const std::string& id() const { return record_.id; }
  /// False if another writer has the table. The lock ends with this object.
  [[nodiscard]] bool try_lock(const std::string& table) { return try_lock_name(locks_, table); }

  /// A name that no file has had. Snapshots need such names, so only a hidden file may be added under another.
  std::string new_name(std::string_view suffix);
  /// Returns the path at which to make a file that the commit adds to the folder.
  std::string stage(const std::string& table, const std::string& folder, std::string_view name);
  /// What may become of a file that is taken: it stays as it is, may share its bytes, or may be moved.
  enum class Source : std::uint8_t { Kept, Shared, Spent };
  /// Adds a file that lies elsewhere, and must stay there until the commit is published.
  void take(const std::string& table, const std::string& folder, std::string_view name, const std::string& from,
            Source source);
  /// Makes a folder in which files can wait to be taken. It goes when the commit is settled.
  std::string make_staging_folder(const std::string& table);
  void remove(const std::string& table, const std::string& folder, const File& file);
  /// Makes the folder, even if it gets no file.
  void make_folder(const std::string& table, const std::string& folder);
  /// Removes a listing of Everything, with the folder and those around it that this leaves empty.
  void vacate(const std::string& table, const std::string& folder, const Listing& listing);
  void redefine(const std::string& table) { change_at(table).redefines = true; }
  /// The folder below which the commit logs what it does in `folder`.
  static std::string root_for(const std::string& table, const std::string& folder);
  /// Sends the files that have been removed below a root to a new folder, and returns their number.
  std::size_t keep_removed(const std::string& root, const std::string& trash);

  [[nodiscard]] bool removes(const File& file) const { return removed_.contains(file.path); }
  /// Those that gain or lose a file that is not hidden.
  [[nodiscard]] std::set<std::string> changed_folders() const;

  /// Logs the intent, and moves the staged files into their folders. The tables must be locked. Throws Conflict if
  /// another program has changed a file that is to be removed.
  void publish();
  void decide();
  /// Finishes or undoes it, as the log says.
  void settle();

 private:
  /// Files move only within a table's folder, or within a partition's that lies outside it, and so stay on one disk.
  catalog::Change& change_for(const std::string& table, const std::string& folder);
  catalog::Change& change_at(const std::string& root);
  /// The log names a root before anything is made in it, so that a killed writer's files are found.
  void log_root(catalog::Change& change);
  void mark(const catalog::Change& change);
  /// Returns where the file is to be made.
  std::string add(catalog::Change& change, const std::string& folder, std::string_view name);
  /// Notes those of a folder and the ones around it that the commit will make. It looks at each only once.
  void note_missing(catalog::Change& change, std::string folder);
  void check_removed(const catalog::Change& change);
  void publish(const catalog::Change& change);

  Lake& lake_;
  ByteLocks locks_;
  std::mutex mutex_;
  catalog::Commit record_;
  /// Each root's place in the record.
  std::map<std::string, std::size_t> roots_;
  std::set<std::string> logged_roots_;
  std::set<std::string> marked_roots_;
  std::set<std::string> removed_;
  /// The folders that must exist, by their roots.
  std::map<std::string, std::set<std::string>> folders_;
  std::set<std::string> looked_at_;
  /// From where to where, in stores that cannot move. They wait for the intent, which then names them all at once.
  std::vector<std::pair<std::string, std::string>> copies_;
  std::atomic<std::size_t> staged_ = 0;
};

/// Whether a commit named the file, and not another engine.
bool is_own_file(std::string_view path);

}  // namespace dipper::lake

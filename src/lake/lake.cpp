#include "lake/lake.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <set>

#include "common/error.h"
#include "common/os/parallel.h"
#include "lake/lease.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

using catalog::Change;
using State = catalog::Commit::State;
using storage::child;

std::int64_t byte_of(std::string_view name) {
  return static_cast<std::int64_t>(kVersionBytes + (lock_hash(name) % kVersionBytes));
}

/// Inner folders go first.
void remove_empty(storage::Storage& storage, const std::string& root, std::vector<std::string> folders) {
  std::ranges::sort(folders, std::greater());
  for (const std::string& folder : folders) storage.remove_if_empty(child(root, folder));
}

void remove_work_folder(storage::Storage& storage, const Change& change, const std::string& commit_id) {
  if (!storage::can_move(change.root) && !change.has_workshop) return;
  storage.remove(work_folder(change.root, commit_id));
  storage.remove_if_empty(child(change.root, kWorkFolder));
}

void remove_mark(storage::Storage& storage, const Change& change, const catalog::Commit& commit) {
  if (change.added.empty()) return;
  storage.remove_if_empty(pending_mark(change.root, commit.id));
  storage.remove_if_empty(child(change.root, kWorkFolder));
}

/// Whether the folders show that a commit went on after the log last spoke of it, which means that the catalog was
/// restored from a copy. Undoing it would then delete the tables' only rows.
bool has_outrun_log(storage::Storage& storage, const catalog::Commit& commit) {
  std::size_t added = 0;
  std::atomic<std::size_t> published = 0;
  std::atomic<bool> has_retired = false;
  bool has_mark = false;
  for (const Change& change : commit.changes) {
    const std::size_t lanes = storage::lanes_to(change.root);
    added += change.added.size();
    in_parallel(change.added.size(), lanes, [&](std::size_t index) {
      if (storage.find(child(change.root, change.added[index]))) ++published;
    });
    in_parallel(change.removed.size(), lanes, [&](std::size_t index) {
      if (!storage.find(child(change.root, change.removed[index].path))) has_retired = true;
    });
    has_mark = has_mark || storage.find(pending_mark(change.root, commit.id));
  }
  return published > 0 && ((commit.is_marked && !has_mark) || (published == added && has_retired));
}

void remove_added(storage::Storage& storage, const Change& change) {
  in_parallel(change.added.size(), storage::lanes_to(change.root),
              [&](std::size_t index) { storage.remove(child(change.root, change.added[index])); });
}

/// Gives the trash the replaced files that are still in the work folder or, in a store that cannot move, in place.
void fill_trash(storage::Storage& storage, const Change& change, const std::string& commit_id) {
  const bool can_move = storage::can_move(change.root);
  in_parallel(change.removed.size(), storage::lanes_to(change.root), [&](std::size_t index) {
    const catalog::RemovedFile& removed = change.removed[index];
    const std::string from = can_move ? retired_path(change.root, commit_id, index) : child(change.root, removed.path);
    const std::string to = child(change.trash, removed.path);
    const std::optional<storage::Entry> found = storage.find(from);
    if (!found || found->is_folder || found->stamp != storage::Stamp{removed.size, removed.modified} ||
        found->stamp == storage::Stamp{}) {
      return;
    }
    if (can_move && !storage::store_of(from).empty()) return storage.move(from, to);
    // This machine's trash may lie on another disk, and a killed process may have left half of a copy.
    if (can_move) storage.remove(to);
    storage.copy(from, to, /*may_share=*/true);
  });
  std::set<std::string> folders;
  for (const catalog::RemovedFile& removed : change.removed) {
    folders.insert(storage::parent(child(change.trash, removed.path)));
  }
  for (const std::string& folder : folders) storage.sync(folder);
}

/// Moves the replaced files to the work folder or, in a store that cannot, deletes them.
void take_away_removed(storage::Storage& storage, const Change& change, const std::string& commit_id) {
  in_parallel(change.removed.size(), storage::lanes_to(change.root), [&](std::size_t index) {
    const catalog::RemovedFile& removed = change.removed[index];
    const std::string path = child(change.root, removed.path);
    // Another engine may have used the name again.
    const std::optional<storage::Entry> found = storage.find(path);
    if (!found || !(found->is_link || found->stamp == storage::Stamp{removed.size, removed.modified})) return;
    storage::can_move(path) ? storage.move(path, retired_path(change.root, commit_id, index)) : storage.remove(path);
  });
  std::set<std::string> folders;
  for (const catalog::RemovedFile& removed : change.removed) {
    folders.insert(storage::parent(child(change.root, removed.path)));
  }
  for (const std::string& folder : folders) storage.sync(folder);
  remove_empty(storage, change.root, change.vacated);
}

}  // namespace

void Lake::tidy(const NoticeSink& notice, const std::optional<std::set<std::string>>& stores) {
  const catalog::CommitLog log = log_.commits().log();
  if (log.commits.empty()) return;
  ByteLocks held = locks();
  Claims claims(held);
  const auto is_out_of_reach = [&](const Change& change) {
    const std::string store(storage::store_of(change.root));
    return stores && !store.empty() && !stores->contains(store);
  };
  std::set<std::string> taken;
  for (const catalog::Commit& commit : log.commits) {
    const bool only_waits = commit.state == State::Aborted || commit.retired;
    if (commit.awaits || std::time(nullptr) < commit.until) continue;
    if (std::ranges::any_of(commit.changes, is_out_of_reach) || (only_waits && claims.include(commit))) continue;
    if (try_lock_name(held, commit.id)) taken.insert(commit.id);
  }
  if (taken.empty()) return;
  // A writer may have gone on between the first reading and its lock's end.
  for (catalog::Commit& commit : log_.commits().log().commits) {
    try {
      if (!taken.contains(commit.id)) continue;
      if (commit.state == State::Pending && has_outrun_log(*open_(commit.user, storage::Patience::Short), commit)) {
        notice(
            fmt::format("a write to {} ended after this catalog was copied, so its files stay; check that table's "
                        "partitions, and the position of any pipe into it",
                        commit.changes.at(0).root));
        log_.commits().remove(commit.id);
        continue;
      }
      settle(std::move(commit));
    } catch (const Error& error) {
      notice(fmt::format("the files of an earlier write are not cleared away yet: {}", error.what()));
    }
  }
}

void Lake::settle(catalog::Commit commit) {
  if (commit.awaits) return;
  const std::unique_ptr<storage::Storage> storage = open_(commit.user, storage::Patience::Short);
  if (commit.state == State::Pending) undo(*storage, commit);
  if (commit.state == State::Committed && !commit.retired) retire(*storage, commit);
  if (std::time(nullptr) >= commit.until && !Claims(locks()).include(commit)) return forget(*storage, commit);
  if (commit.state == State::Aborted) return;  // Undoing has removed the marks.
  for (const Change& change : commit.changes) {
    // Where files cannot move, the replaced ones are still there, and only undoing would put the folder right.
    if (storage::can_move(change.root) || change.removed.empty()) remove_mark(*storage, change, commit);
  }
}

void Lake::undo(storage::Storage& storage, catalog::Commit& commit) {
  constexpr std::int64_t kSignatureSeconds = 900;  // S3 takes no request that is older.
  for (const Change& change : commit.changes) {
    // A move that is still on its way then finds nothing to publish.
    remove_work_folder(storage, change, commit.id);
    remove_added(storage, change);
    std::set<std::string> folders;
    for (const std::string& added : change.added) folders.insert(storage::parent(child(change.root, added)));
    for (const std::string& folder : folders) storage.sync(folder);
    remove_mark(storage, change, commit);
    remove_empty(storage, change.root, change.made);
    if (!change.trash.empty()) storage.remove_if_empty(change.trash);
    if (!storage::can_move(change.root)) commit.until = std::time(nullptr) + kSignatureSeconds;
  }
  // A reader may have listed its files, so it stays in the log like any other.
  log_.transact([&] {
    commit.state = State::Aborted;
    commit.version = log_.commits().next_version();
    log_.commits().put(commit);
  });
}

void Lake::retire(storage::Storage& storage, catalog::Commit& commit) {
  for (const Change& change : commit.changes) {
    if (storage::can_move(change.root)) take_away_removed(storage, change, commit.id);
  }
  commit.retired = true;
  log_.commits().put(commit);
}

void Lake::forget(storage::Storage& storage, const catalog::Commit& commit) {
  const bool is_committed = commit.state == State::Committed;
  for (const Change& change : commit.changes) {
    if (is_committed && !change.trash.empty()) fill_trash(storage, change, commit.id);
    remove_work_folder(storage, change, commit.id);
    if (!storage::can_move(change.root)) {
      is_committed ? take_away_removed(storage, change, commit.id) : remove_added(storage, change);
    }
    remove_mark(storage, change, commit);
    if (is_committed && storage::can_move(change.root) && std::ranges::count(change.vacated, "") > 0) {
      storage.remove_if_empty(change.root);
    }
  }
  log_.commits().remove(commit.id);
}

std::uint64_t lock_hash(std::string_view name) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return hash;
}

bool try_lock_name(ByteLocks& locks, std::string_view name) { return locks.try_lock(byte_of(name), byte_of(name) + 1); }

bool is_name_locked(const ByteLocks& locks, std::string_view name) {
  return locks.held_by_another(byte_of(name), byte_of(name) + 1);
}

std::string work_folder(const std::string& root, const std::string& commit_id) {
  return child(child(root, kWorkFolder), commit_id);
}

std::string pending_mark(const std::string& root, const std::string& commit_id) {
  return work_folder(root, commit_id) + ".pending";
}

std::string retired_path(const std::string& root, const std::string& commit_id, std::size_t index) {
  return child(work_folder(root, commit_id), fmt::format("{}{}", kRetiredPrefix, index));
}

}  // namespace dipper::lake

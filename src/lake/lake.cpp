#include "lake/lake.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/error.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

using catalog::Change;
using State = catalog::Commit::State;
using storage::child;

/// FNV-1a. Every release must choose the same byte, which std::hash does not promise.
std::int64_t byte_of(std::string_view name) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return static_cast<std::int64_t>(kVersionBytes + (hash % kVersionBytes));
}

/// Inner folders go first.
void remove_empty(storage::Storage& storage, const std::string& root, std::vector<std::string> folders) {
  std::ranges::sort(folders, std::greater());
  for (const std::string& folder : folders) storage.remove_if_empty(child(root, folder));
}

}  // namespace

void Lake::tidy(const NoticeSink& notice) {
  const catalog::CommitLog log = log_.commit_log();
  if (log.commits.empty()) return;
  ByteLocks held = locks();
  std::set<std::string> taken;
  for (const catalog::Commit& commit : log.commits) {
    const bool only_waits = commit.state == State::Aborted || commit.retired;
    if (only_waits && held.held_by_another(0, commit.version)) continue;
    if (try_lock_name(held, commit.id)) taken.insert(commit.id);
  }
  if (taken.empty()) return;
  // A writer may have gone on between the first reading and its lock's end.
  for (catalog::Commit& commit : log_.commit_log().commits) {
    try {
      if (taken.contains(commit.id)) settle(std::move(commit));
    } catch (const Error& error) {
      notice(fmt::format("the files of an earlier write are not cleared away yet: {}", error.what()));
    }
  }
}

void Lake::settle(catalog::Commit commit) {
  if (commit.state == State::Pending) undo(commit);
  if (commit.state == State::Committed && !commit.retired) retire(commit);
  if (!locks().held_by_another(0, commit.version)) forget(commit);
}

void Lake::undo(catalog::Commit& commit) {
  for (const Change& change : commit.changes) {
    std::set<std::string> folders;
    for (const std::string& added : change.added) {
      storage_->remove(child(change.root, added));
      folders.insert(storage::parent(child(change.root, added)));
    }
    for (const std::string& folder : folders) storage_->sync(folder);
    storage_->remove(work_folder(change.root, commit.id));
    storage_->remove_if_empty(child(change.root, kWorkFolder));
    remove_empty(*storage_, change.root, change.made);
  }
  // A reader may have listed its files, so it stays in the log like any other.
  log_.transact([&] {
    commit.state = State::Aborted;
    commit.version = log_.next_version();
    log_.put_commit(commit);
  });
}

void Lake::retire(catalog::Commit& commit) {
  for (const Change& change : commit.changes) {
    std::set<std::string> folders;
    for (std::size_t index = 0; index < change.removed.size(); ++index) {
      const catalog::RemovedFile& removed = change.removed[index];
      const std::string path = child(change.root, removed.path);
      folders.insert(storage::parent(path));
      // Another engine may have used the name again.
      const std::optional<storage::Entry> found = storage_->find(path);
      if (found && (found->is_link || found->stamp == storage::Stamp{removed.size, removed.modified})) {
        storage_->move(path, retired_path(change.root, commit.id, index));
      }
    }
    for (const std::string& folder : folders) storage_->sync(folder);
    remove_empty(*storage_, change.root, change.vacated);
  }
  commit.retired = true;
  log_.put_commit(commit);
}

void Lake::forget(const catalog::Commit& commit) {
  for (const Change& change : commit.changes) {
    storage_->remove(work_folder(change.root, commit.id));
    storage_->remove_if_empty(child(change.root, kWorkFolder));
    if (commit.state == State::Committed && std::ranges::count(change.vacated, "") > 0) {
      storage_->remove_if_empty(change.root);
    }
  }
  log_.remove_commit(commit.id);
}

bool try_lock_name(ByteLocks& locks, std::string_view name) { return locks.try_lock(byte_of(name), byte_of(name) + 1); }

bool is_name_locked(const ByteLocks& locks, std::string_view name) {
  return locks.held_by_another(byte_of(name), byte_of(name) + 1);
}

std::string work_folder(const std::string& root, const std::string& commit_id) {
  return child(child(root, kWorkFolder), commit_id);
}

std::string retired_path(const std::string& root, const std::string& commit_id, std::size_t index) {
  return child(work_folder(root, commit_id), fmt::format("{}{}", kRetiredPrefix, index));
}

}  // namespace dipper::lake

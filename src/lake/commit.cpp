#include "lake/commit.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "common/error.h"
#include "common/os/parallel.h"
#include "common/random_id.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "lake/partition_name.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

using catalog::Change;
using storage::child;
using storage::relative;

constexpr std::size_t kIdLength = 22;

/// Later ids sort after earlier ones, and so do the names of their files.
std::string new_id() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return fmt::format("{:014x}{}", now / std::chrono::microseconds(1), random_id(8));
}

std::string staged_path(const std::string& root, const std::string& commit_id, std::size_t index) {
  return child(work_folder(root, commit_id), fmt::format("added-{}", index));
}

/// A trash that cannot be written must say so while the commit can be undone.
void open_trash(storage::Storage& storage, const Change& change) try {
  if (!change.trash.empty()) storage.make_private_folder(change.trash);
} catch (const Error& error) {
  throw Error(error.code(), error.what(),
              Hint{fmt::format("nothing was removed; {}{}to do without the trash, set the table's property auto.purge "
                               "to true",
                               error.hint(), error.hint().empty() ? "" : "; or ")});
}

}  // namespace

Commit::Commit(Lake& lake)
    : lake_(lake), locks_(lake.locks()), record_{.id = new_id(), .user = lake.user(), .is_marked = true} {
  while (!try_lock_name(locks_, record_.id)) record_.id = new_id();
}

Change& Commit::change_at(const std::string& root) {
  const auto [place, is_new] = roots_.emplace(root, record_.changes.size());
  return is_new ? record_.changes.emplace_back(root) : record_.changes[place->second];
}

std::string Commit::root_for(const std::string& table, const std::string& folder) {
  return storage::is_within(folder, table) ? table : folder;
}

Change& Commit::change_for(const std::string& table, const std::string& folder) {
  return change_at(root_for(table, folder));
}

std::size_t Commit::keep_removed(const std::string& root, const std::string& trash) {
  Change& change = change_at(root);
  if (!change.removed.empty()) change.trash = trash;
  return change.removed.size();
}

void Commit::log_root(Change& change) {
  if (!logged_roots_.insert(change.root).second) return;
  note_missing(change, change.root);
  lake_.log().commits().put(record_);
}

void Commit::note_missing(Change& change, std::string folder) {
  while (storage::is_within(folder, change.root) && looked_at_.insert(folder).second && !lake_.storage().find(folder)) {
    change.made.push_back(relative(folder, change.root));
    folder = storage::parent(folder);
  }
}

void Commit::mark(const Change& change) {
  if (change.added.empty() || !marked_roots_.insert(change.root).second) return;
  lake_.storage().make_folder(pending_mark(change.root, record_.id));
}

std::string Commit::make_staging_folder(const std::string& table) {
  Change& change = change_at(table);
  change.has_workshop = true;
  logged_roots_.erase(table);
  log_root(change);
  lake_.storage().make_folder(work_folder(table, record_.id));
  return work_folder(table, record_.id);
}

std::string Commit::new_name(std::string_view suffix) {
  return fmt::format("part-{}-{:05}{}", record_.id, staged_++, suffix);
}

std::string Commit::add(Change& change, const std::string& folder, std::string_view name) {
  log_root(change);
  change.added.push_back(relative(child(folder, name), change.root));
  folders_[change.root].insert(folder);
  if (storage::can_move(change.root)) return staged_path(change.root, record_.id, change.added.size() - 1);
  note_missing(change, folder);
  return child(folder, name);
}

std::string Commit::stage(const std::string& table, const std::string& folder, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  std::string path = add(change_for(table, folder), folder, name);
  // There a file is made under its final name, so readers must first know to pass over it.
  if (storage::can_move(path)) return path;
  lake_.log().commits().put(record_);
  mark(change_for(table, folder));
  return path;
}

void Commit::take(const std::string& table, const std::string& folder, std::string_view name, const std::string& from,
                  Source source) {
  const std::scoped_lock lock(mutex_);
  Change& change = change_for(table, folder);
  const std::string to = add(change, folder, name);
  if (!storage::can_move(to)) {
    copies_.emplace_back(from, to);
  } else if (source == Source::Spent && storage::is_within(from, change.root)) {
    lake_.storage().move(from, to);
  } else {
    lake_.storage().copy(from, to, /*may_share=*/source != Source::Kept);
  }
}

void Commit::remove(const std::string& table, const std::string& folder, const File& file) {
  if (!removed_.insert(file.path).second) return;
  Change& change = change_for(table, folder);
  change.removed.push_back({relative(file.path, change.root), file.stamp.size, file.stamp.modified});
  // There a folder would vanish with its last file.
  if (!storage::can_move(folder)) folders_[change.root].insert(folder);
}

void Commit::make_folder(const std::string& table, const std::string& folder) {
  folders_[change_for(table, folder).root].insert(folder);
}

void Commit::vacate(const std::string& table, const std::string& folder, const Listing& listing) {
  for (const File& file : listing.files) remove(table, folder, file);
  Change& change = change_for(table, folder);
  for (const std::string& inner : listing.folders) change.vacated.push_back(relative(inner, change.root));
  if (folder == change.root) change.vacated.emplace_back();
  for (std::string outer = folder; outer != change.root; outer = storage::parent(outer)) {
    change.vacated.push_back(relative(outer, change.root));
  }
}

std::set<std::string> Commit::changed_folders() const {
  std::set<std::string> folders;
  const auto note = [&](const std::string& path) {
    if (!is_hidden(storage::base_name(path))) folders.insert(storage::parent(path));
  };
  std::ranges::for_each(removed_, note);
  for (const Change& change : record_.changes) {
    for (const std::string& added : change.added) note(child(change.root, added));
  }
  return folders;
}

void Commit::check_removed(const Change& change) {
  in_parallel(change.removed.size(), storage::lanes_to(change.root), [&](std::size_t index) {
    const catalog::RemovedFile& removed = change.removed[index];
    const std::string path = child(change.root, removed.path);
    const std::optional<storage::Entry> found = lake_.storage().find(path);
    if (found && found->stamp == storage::Stamp{removed.size, removed.modified}) return;
    throw Error(ErrorCode::Conflict, fmt::format("another writer changed {} during the statement", utf8::repair(path)),
                Hint{"nothing was written: run the statement again"});
  });
}

void Commit::publish() {
  for (Change& change : record_.changes) {
    check_removed(change);
    for (const std::string& folder : folders_[change.root]) note_missing(change, folder);
  }
  if (record_.changes.empty()) return;
  lake_.log().commits().put(record_);
  for (const Change& change : record_.changes) {
    mark(change);
    open_trash(lake_.storage(), change);
  }
  in_parallel(copies_.size(), copies_.empty() ? 1 : storage::lanes_to(copies_[0].second), [&](std::size_t index) {
    lake_.storage().copy(copies_[index].first, copies_[index].second, /*may_share=*/false);
  });
  for (const Change& change : record_.changes) publish(change);
}

void Commit::publish(const Change& change) {
  storage::Storage& storage = lake_.storage();
  const std::size_t lanes = storage::lanes_to(change.root);
  const bool can_move = storage::can_move(change.root);
  std::set<std::string> wanted = folders_[change.root];
  for (const std::string& added : change.added) {
    if (!can_move) wanted.erase(storage::parent(child(change.root, added)));
  }
  // A folder that refuses its files' moves must do so now, while the commit can be undone.
  if (can_move && !change.removed.empty()) storage.make_folder(work_folder(change.root, record_.id));
  const std::vector folders(wanted.begin(), wanted.end());
  in_parallel(folders.size(), lanes, [&](std::size_t index) { storage.make_folder(folders[index]); });
  in_parallel(can_move ? change.added.size() : 0, lanes, [&](std::size_t index) {
    storage.move(staged_path(change.root, record_.id, index), child(change.root, change.added[index]));
  });
  for (const std::string& folder : folders) storage.sync(folder);
}

void Commit::decide() {
  if (record_.changes.empty()) return;
  record_.state = catalog::Commit::State::Committed;
  record_.version = lake_.log().commits().next_version();
  record_.retired = std::ranges::all_of(
      record_.changes, [](const Change& each) { return each.removed.empty() && each.vacated.empty(); });
  lake_.log().commits().put(record_);
}

void Commit::settle() {
  if (record_.changes.empty()) return;
  if (std::optional<catalog::Commit> logged = lake_.log().commits().find(record_.id)) lake_.settle(std::move(*logged));
}

bool is_own_file(std::string_view path) {
  const std::vector<std::string_view> parts = split(storage::base_name(path), '-');
  return parts.size() == 3 && parts[0] == "part" && parts[1].size() == kIdLength;
}

}  // namespace dipper::lake

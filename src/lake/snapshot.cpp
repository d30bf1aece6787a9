#include "lake/snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/os/parallel.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "lake/foreign_folder.h"
#include "lake/partition_name.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

using catalog::Change;
using storage::child;
using State = catalog::Commit::State;

void walk(storage::Storage& storage, const std::string& folder, Snapshot::Reach reach, Listing& listing) {
  for (const storage::Entry& entry : storage.list(folder)) {
    if (reach == Snapshot::Reach::Data) refuse_foreign_log(folder, entry.name);
    const bool is_data = !is_hidden(entry.name) && !(entry.is_folder && entry.is_link);
    if (entry.name == kWorkFolder || (reach == Snapshot::Reach::Data && !is_data)) continue;
    if (entry.is_folder && !entry.is_link) {
      listing.folders.push_back(child(folder, entry.name));
      walk(storage, child(folder, entry.name), reach, listing);
    } else {
      listing.files.push_back({child(folder, entry.name), entry.stamp});
    }
  }
}

File file_of(const Change& change, const catalog::RemovedFile& removed) {
  return {child(change.root, removed.path), {removed.size, removed.modified}};
}

/// How the folders differ from what they held at a version.
class Corrections {
 public:
  explicit Corrections(std::int64_t version) : version_(version) {}

  void learn(const catalog::Commit& commit) {
    const bool is_committed = commit.state == State::Committed;
    const bool is_seen = is_committed && commit.version <= version_;
    for (const Change& change : commit.changes) {
      for (const std::string& added : change.added) {
        if (!is_seen) unborn_.insert(child(change.root, added));
      }
      for (const catalog::RemovedFile& removed : change.removed) {
        if (is_committed) (is_seen ? dead_ : still_alive_).insert(file_of(change, removed));
      }
    }
  }

  void apply(const std::string& folder, Snapshot::Reach reach, std::vector<File>& files) const {
    const std::string prefix = folder + "/";
    for (auto file = still_alive_.lower_bound({prefix}); file != still_alive_.end() && file->path.starts_with(prefix);
         ++file) {
      const std::string inner = storage::relative(file->path, folder);
      if (reach == Snapshot::Reach::Everything || std::ranges::none_of(split(inner, '/'), is_hidden)) {
        files.push_back(*file);
      }
    }
    std::erase_if(files, [&](const File& file) { return unborn_.contains(file.path) || dead_.contains(file); });
    std::ranges::sort(files);
    files.erase(std::ranges::unique(files).begin(), files.end());
  }

 private:
  std::int64_t version_;
  std::set<std::string> unborn_;
  std::set<File> dead_;
  std::set<File> still_alive_;
};

}  // namespace

Snapshot::Snapshot(Lake& lake) : Snapshot(lake, [&] { return lake.log().commits().log(); }) {}

Snapshot::Snapshot(Lake& lake, const std::function<catalog::CommitLog()>& read_log)
    : lake_(lake), lease_(lake.locks()) {
  // Until the version is known, the lease must cover them all.
  lease_.share(0, kVersionBytes);
  first_log_ = read_log();
  lease_.unlock(0, first_log_.version);
}

std::vector<Listing> Snapshot::list(std::span<const std::string> folders, Reach reach) const {
  std::vector<Listing> listings(folders.size());
  in_parallel(folders.size(), folders.empty() ? 1 : storage::lanes_to(folders[0]),
              [&](std::size_t index) { walk(lake_.storage(), folders[index], reach, listings[index]); });
  // The first log has the earlier commits that were settled during the walk. The lease keeps the later ones.
  Corrections corrections(first_log_.version);
  for (const catalog::Commit& commit : first_log_.commits) corrections.learn(commit);
  for (const catalog::Commit& commit : lake_.log().commits().log().commits) {
    const auto first = std::ranges::find(first_log_.commits, commit.id, &catalog::Commit::id);
    if (first != first_log_.commits.end() && first->state == State::Committed && commit.state != State::Committed) {
      throw Error(ErrorCode::Conflict, "the metastore refused a write that this statement had already seen",
                  Hint{"run the statement again"});
    }
    corrections.learn(commit);
  }
  for (std::size_t index = 0; index < folders.size(); ++index) {
    corrections.apply(folders[index], reach, listings[index].files);
  }
  return listings;
}

std::unique_ptr<storage::Reader> Snapshot::open(const File& file) const {
  std::unique_ptr<storage::Reader> reader = lake_.storage().open(file.path);
  if (reader && reader->stamp() == file.stamp) return reader;
  for (const catalog::Commit& commit : lake_.log().commits().log().commits) {
    for (const Change& change : commit.changes) {
      const bool may_be_retired = commit.state == State::Committed && storage::can_move(change.root);
      if (!may_be_retired || !storage::is_within(file.path, change.root)) continue;
      const auto removed =
          std::ranges::find(change.removed, storage::relative(file.path, change.root), &catalog::RemovedFile::path);
      if (removed == change.removed.end() || file_of(change, *removed) != file) continue;
      const std::string retired = retired_path(change.root, commit.id, removed - change.removed.begin());
      if (auto followed = lake_.storage().open(retired)) return followed;
    }
  }
  if (reader) return reader;
  throw Error(ErrorCode::Storage, fmt::format("another program removed {} during the query", utf8::repair(file.path)),
              Hint{"run the statement again"});
}

std::unique_ptr<storage::Reader> open_without_log(storage::Storage& storage, const File& file) {
  std::unique_ptr<storage::Reader> reader = storage.open(file.path);
  if (reader && reader->stamp() == file.stamp) return reader;
  Listing retired;
  for (std::string root = storage::parent(file.path); root.size() > 1 && storage::can_move(root);
       root = storage::parent(root)) {
    walk(storage, child(root, kWorkFolder), Snapshot::Reach::Everything, retired);
  }
  std::erase_if(retired.files, [&](const File& each) {
    return each.stamp != file.stamp || !storage::base_name(each.path).starts_with(kRetiredPrefix);
  });
  if (retired.files.size() > 1) {
    throw Error(ErrorCode::Conflict,
                fmt::format("another writer replaced {} during the query", utf8::repair(file.path)),
                Hint{"run the statement again"});
  }
  if (!retired.files.empty()) reader = storage.open(retired.files[0].path);
  if (reader) return reader;
  throw Error(ErrorCode::Storage, fmt::format("a worker does not find {}", utf8::repair(file.path)),
              Hint{"tables' files must lie at the same path on every machine; if they do, run the statement again"});
}

bool Snapshot::is_behind(const std::string& location) const {
  return std::ranges::any_of(lake_.log().commits().log().commits, [&](const catalog::Commit& commit) {
    return commit.state == State::Committed && commit.version > first_log_.version &&
           std::ranges::any_of(commit.changes, [&](const Change& of) { return of.redefines && of.root == location; });
  });
}

}  // namespace dipper::lake

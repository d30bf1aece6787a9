#include "lake/snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/os/parallel.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "lake/foreign_folder.h"
#include "lake/partition_name.h"
#include "lake/stream_log.h"
#include "lake/transactional_folder.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

using catalog::Change;
using storage::child;
using State = catalog::Commit::State;

void walk(storage::Storage& storage, const std::string& folder, Snapshot::Reach reach, Listing& listing) {
  using enum Snapshot::Reach;
  for (const storage::Entry& entry : storage.list(folder)) {
    if (reach == DataOfStream && entry.name == kStreamLogFolder) {
      listing.has_stream_log = true;
    } else if (reach != Everything) {
      refuse_foreign_log(folder, entry.name);
      if (entry.is_folder) refuse_transactional_folder(folder, entry.name);
    }
    const bool is_data = !is_hidden(entry.name) && !(entry.is_folder && entry.is_link);
    if (entry.name == kWorkFolder || (reach != Everything && !is_data)) continue;
    if (entry.is_folder && !entry.is_link) {
      listing.folders.push_back(child(folder, entry.name));
      walk(storage, child(folder, entry.name), reach == Everything ? Everything : Data, listing);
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
  Corrections(std::int64_t version, std::span<const std::string> folders)
      : version_(version), folders_(folders.begin(), folders.end()) {}

  void learn(const catalog::Commit& commit) {
    const bool is_committed = commit.state == State::Committed;
    const bool is_seen = is_committed && commit.version <= version_;
    for (const Change& change : commit.changes) {
      if (!concerns(change.root)) continue;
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
  [[nodiscard]] bool concerns(const std::string& root) const {
    const auto inner = folders_.lower_bound(root + "/");
    if (inner != folders_.end() && storage::is_within(*inner, root)) return true;
    for (std::string outer = root; outer != "/"; outer = storage::parent(outer)) {
      if (folders_.contains(outer)) return true;
    }
    return false;
  }

  std::int64_t version_;
  std::set<std::string> folders_;
  std::set<std::string> unborn_;
  std::set<File> dead_;
  std::set<File> still_alive_;
};

}  // namespace

Snapshot::Snapshot(Lake& lake) : Snapshot(lake, [&] { return lake.log().commits().log(); }) {}

Snapshot::Snapshot(Lake& lake, const std::function<catalog::CommitLog()>& read_log)
    : lake_(lake), lease_(lake.locks()) {
  first_log_ = read_log();
  lease_.start_at(first_log_.version);
}

std::vector<Listing> Snapshot::list(std::span<const std::string> folders, Reach reach) const {
  for (const std::string& folder : folders) lease_.add(folder);
  std::vector<Listing> listings(folders.size());
  in_parallel(folders.size(), folders.empty() ? 1 : storage::lanes_to(folders[0]),
              [&](std::size_t index) { walk(lake_.storage(), folders[index], reach, listings[index]); });
  // The first log has the earlier commits that were settled during the walk. The lease keeps the later ones.
  Corrections corrections(first_log_.version, folders);
  std::set<std::string_view> seen;
  for (const catalog::Commit& commit : first_log_.commits) {
    corrections.learn(commit);
    if (commit.state == State::Committed) seen.insert(commit.id);
  }
  for (const catalog::Commit& commit : lake_.log().commits().log().commits) {
    if (seen.contains(commit.id)) {
      if (commit.state == State::Committed) continue;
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

std::optional<std::string> Snapshot::find_retired(const File& file) const {
  const std::scoped_lock lock(retired_mutex_);
  if (!retired_.contains(file) && lake_.log().commits().version() != retired_version_) {
    const catalog::CommitLog log = lake_.log().commits().log();
    retired_version_ = log.version;
    for (const catalog::Commit& commit : log.commits) {
      for (const Change& change : commit.changes) {
        if (commit.state != State::Committed || !storage::can_move(change.root)) continue;
        for (std::size_t index = 0; index < change.removed.size(); ++index) {
          retired_[file_of(change, change.removed[index])] = retired_path(change.root, commit.id, index);
        }
      }
    }
  }
  const auto found = retired_.find(file);
  return found == retired_.end() ? std::nullopt : std::optional(found->second);
}

std::unique_ptr<storage::Reader> Snapshot::open(const File& file) const {
  std::unique_ptr<storage::Reader> reader = lake_.storage().open(file.path);
  if (reader && reader->stamp() == file.stamp) return reader;
  if (const std::optional<std::string> retired = find_retired(file)) {
    if (auto followed = lake_.storage().open(*retired)) return followed;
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
  if (lake_.log().commits().version() == first_log_.version) return false;
  return std::ranges::any_of(lake_.log().commits().log().commits, [&](const catalog::Commit& commit) {
    return commit.state == State::Committed && commit.version > first_log_.version &&
           std::ranges::any_of(commit.changes, [&](const Change& of) { return of.redefines && of.root == location; });
  });
}

}  // namespace dipper::lake

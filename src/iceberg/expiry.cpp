#include "iceberg/expiry.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <span>

#include "common/os/parallel.h"
#include "iceberg/files.h"
#include "iceberg/manifest.h"
#include "storage/path.h"

namespace dipper::iceberg {
namespace {

using Paths = std::set<std::string>;
/// Keyed by path.
using ManifestsByPath = std::map<std::string, Manifest>;

/// Walks the files below some snapshots. Paths are compared with links resolved, since a file can have several names.
class FileWalk {
 public:
  FileWalk(storage::Storage& storage, const TableMetadata& table, const Cancellation& cancellation)
      : storage_(storage),
        table_(table),
        cancellation_(cancellation),
        lanes_(storage::lanes_to(path_of(table.location))) {}

  /// The path with its folder resolved. The last part stays, because removing a link leaves its target alone.
  std::string resolved(std::string_view location) {
    const std::string path = path_of(location);
    const auto [folder, is_new] = folders_.try_emplace(storage::parent(path));
    if (is_new) folder->second = storage::locate(folder->first);
    return storage::child(folder->second, storage::base_name(path));
  }

  /// With `may_be_gone`, a file that another expiry has already deleted is passed over.
  ManifestsByPath manifests_of(std::span<const SnapshotPtr> snapshots, bool may_be_gone) {
    ManifestsByPath manifests;
    in_parallel(snapshots.size(), lanes_, [&](std::size_t index) {
      cancellation_.check();
      const Snapshot& snapshot = *snapshots[index];
      if (may_be_gone && !snapshot.manifest_list.empty() && !storage_.find(path_of(snapshot.manifest_list))) return;
      std::vector<Manifest> listed = read_manifest_list(storage_, table_, snapshot);
      const std::scoped_lock lock(mutex_);
      for (Manifest& manifest : listed) manifests.try_emplace(resolved(manifest.location), std::move(manifest));
    });
    return manifests;
  }

  /// Calls `visit` with the path of each live file, on one thread at a time.
  void for_each_file(const ManifestsByPath& manifests, bool may_be_gone,
                     const std::function<void(std::string)>& visit) {
    std::vector<const Manifest*> listed;
    for (const auto& [path, manifest] : manifests) listed.push_back(&manifest);
    const std::set<std::int32_t> no_metrics;
    in_parallel(listed.size(), lanes_, [&](std::size_t index) {
      cancellation_.check();
      if (may_be_gone && !storage_.find(path_of(listed[index]->location))) return;
      read_manifest(storage_, table_, *listed[index], {.metrics = &no_metrics}, [&](const ManifestEntry& entry) {
        const std::scoped_lock lock(mutex_);
        visit(resolved(entry.file.location));
      });
    });
  }

  /// Removes the files within the table's location. A folder is left alone, whatever a manifest says it is.
  std::size_t remove(const Paths& paths) {
    const std::string root = storage::locate(path_of(table_.location));
    const std::vector<std::string> listed(paths.begin(), paths.end());
    std::atomic<std::size_t> count = 0;
    in_parallel(listed.size(), lanes_, [&](std::size_t index) {
      const std::string& path = listed[index];
      if (!storage::is_within(path, root) || is_metadata_name(path)) return;
      if (const std::optional<storage::Entry> entry = storage_.find(path); !entry || entry->is_folder) return;
      storage_.remove(path);
      ++count;
    });
    return count;
  }

  void add_strays(Paths& paths, const StrayTest& is_stray) {
    const std::string root = storage::locate(path_of(table_.location));
    Paths folders;
    for (const std::string& path : paths) folders.insert(storage::parent(path));
    for (const std::string& folder : folders) {
      if (!storage::is_within(folder, root)) continue;
      for (const storage::Entry& entry : storage_.list(folder)) {
        if (is_stray(entry.name)) paths.insert(storage::child(folder, entry.name));
      }
    }
  }

 private:
  storage::Storage& storage_;
  const TableMetadata& table_;
  const Cancellation& cancellation_;
  std::size_t lanes_;
  std::mutex mutex_;
  std::map<std::string, std::string> folders_;
};

/// The files that a metadata file names itself.
std::vector<std::string> lists_and_statistics(const TableMetadata& table) {
  std::vector<std::string> locations;
  for (const SnapshotPtr& snapshot : table.snapshots) {
    if (!snapshot->manifest_list.empty()) locations.push_back(snapshot->manifest_list);
  }
  for (const StatisticsFile& file : table.statistics) locations.push_back(file.path);
  return locations;
}

}  // namespace

Expiry due_to_expire(const TableMetadata& table, const Retention& retention, std::int64_t now) {
  constexpr std::int64_t kFiveDaysMs = 432'000'000;
  const auto limit = [&](std::string_view name, std::int64_t otherwise) {
    return integer_property(table.properties, "history.expire." + std::string(name), otherwise, 0, INT64_MAX);
  };
  const auto time_ago = [&](std::int64_t age_ms) { return now - std::max<std::int64_t>(age_ms, 0); };
  const std::int64_t older_than = retention.older_than_ms.value_or(time_ago(limit("max-snapshot-age-ms", kFiveDaysMs)));
  const std::int64_t least_count = retention.retain_last.value_or(limit("min-snapshots-to-keep", 1));

  Expiry expiry;
  std::set<std::int64_t> kept;
  std::set<std::int64_t> on_branch;
  for (const auto& [name, ref] : table.refs) {
    const SnapshotPtr head = table.find_snapshot(ref.snapshot_id);
    const std::int64_t oldest_head = time_ago(ref.max_ref_age_ms.value_or(limit("max-ref-age-ms", INT64_MAX)));
    if (name != kMainBranch && head && head->timestamp_ms < oldest_head) {
      expiry.refs.push_back(name);
      continue;
    }
    kept.insert(ref.snapshot_id);
    if (!ref.is_branch) continue;
    const std::int64_t cutoff = ref.max_snapshot_age_ms ? time_ago(*ref.max_snapshot_age_ms) : older_than;
    std::int64_t count = 0;
    bool keeps = true;
    for (const SnapshotPtr& snapshot : table.ancestry(ref.snapshot_id)) {
      keeps = keeps && (count++ < ref.min_snapshots_to_keep.value_or(least_count) || snapshot->timestamp_ms >= cutoff);
      if (keeps) kept.insert(snapshot->id);
      on_branch.insert(snapshot->id);
    }
  }
  for (const SnapshotPtr& snapshot : table.snapshots) {
    if (!kept.contains(snapshot->id) && (on_branch.contains(snapshot->id) || snapshot->timestamp_ms < older_than)) {
      expiry.snapshots.insert(snapshot->id);
    }
  }
  return expiry;
}

bool may_delete_files(const TableMetadata& table) { return boolean_property(table.properties, "gc.enabled", true); }

std::size_t delete_unneeded_files(storage::Storage& storage, const TableMetadata& before, const TableMetadata& after,
                                  const StrayTest& is_stray, const Cancellation& cancellation) {
  std::set<std::int64_t> kept;
  for (const SnapshotPtr& snapshot : after.snapshots) kept.insert(snapshot->id);
  std::vector<SnapshotPtr> expired = before.snapshots;
  std::erase_if(expired, [&](const SnapshotPtr& snapshot) { return kept.contains(snapshot->id); });
  if (expired.empty() || !may_delete_files(after)) return 0;

  // Any later snapshot may have added a removed file again, so every one that stays is asked.
  FileWalk walk(storage, after, cancellation);
  const ManifestsByPath needed = walk.manifests_of(after.snapshots, /*may_be_gone=*/false);
  ManifestsByPath unneeded = walk.manifests_of(expired, /*may_be_gone=*/true);
  std::erase_if(unneeded, [&](const auto& manifest) { return needed.contains(manifest.first); });
  Paths files;
  walk.for_each_file(unneeded, /*may_be_gone=*/true, [&](std::string path) { files.insert(std::move(path)); });
  if (is_stray) walk.add_strays(files, is_stray);
  for (const auto& [path, manifest] : unneeded) files.insert(path);
  for (const std::string& location : lists_and_statistics(before)) files.insert(walk.resolved(location));

  for (const std::string& location : lists_and_statistics(after)) files.erase(walk.resolved(location));
  for (const auto& [path, manifest] : needed) files.erase(path);
  if (!unneeded.empty()) {
    walk.for_each_file(needed, /*may_be_gone=*/false, [&](const std::string& path) { files.erase(path); });
  }
  return walk.remove(files);
}

}  // namespace dipper::iceberg

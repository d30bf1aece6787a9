#include "iceberg/manifest_editor.h"

#include <algorithm>
#include <map>
#include <utility>

namespace dipper::iceberg {
namespace {

std::int64_t live_files(const Manifest& manifest) {
  return manifest.added.files.value_or(0) + manifest.existing.files.value_or(0);
}

/// The smallest manifests, up to the last that has no more files than those before it together. An entry thus at least
/// doubles its company whenever it is rewritten, and a commit's work does not grow with the table.
void keep_worth_merging(const std::vector<Manifest>& manifests, std::vector<std::size_t>& indexes) {
  std::ranges::stable_sort(indexes, {}, [&](std::size_t index) { return live_files(manifests[index]); });
  std::size_t count = std::min<std::size_t>(2, indexes.size());
  std::int64_t before = 0;
  for (std::size_t rank = 0; rank < indexes.size(); ++rank) {
    const std::int64_t files = live_files(manifests[indexes[rank]]);
    if (files <= before) count = std::max(count, rank + 1);
    before += files;
  }
  indexes.resize(count);
  std::ranges::sort(indexes);
}

}  // namespace

ManifestEditor::ManifestEditor(storage::Storage& storage, const TableMetadata& table, std::int64_t snapshot_id,
                               std::vector<Manifest> manifests, std::function<std::string()> new_location)
    : storage_(storage),
      table_(table),
      snapshot_id_(snapshot_id),
      manifests_(std::move(manifests)),
      new_location_(std::move(new_location)) {
  std::erase_if(manifests_, [](const Manifest& manifest) { return !manifest.may_have_live_files(); });
}

void ManifestEditor::read_existing(const Manifest& manifest, std::vector<ManifestEntry>& entries) const {
  read_manifest(storage_, table_, manifest, {}, [&](ManifestEntry& entry) {
    entry.status = ManifestEntry::Status::Existing;
    entries.push_back(std::move(entry));
  });
}

void ManifestEditor::remove(const std::function<bool(const Manifest&)>& may_hold, const EntryTest& goes,
                            const std::function<void(const ContentFile&)>& on_removed) {
  const std::set<std::int32_t> no_metrics;
  for (Manifest& manifest : manifests_) {
    if (!may_hold(manifest)) continue;
    std::vector<bool> going;
    read_manifest(storage_, table_, manifest, {.metrics = manifest.holds_deletes ? nullptr : &no_metrics},
                  [&](const ManifestEntry& entry) { going.push_back(goes(entry)); });
    if (std::ranges::count(going, true) == 0) continue;
    std::vector<ManifestEntry> entries;
    read_existing(manifest, entries);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      if (!going.at(index)) continue;
      entries[index].status = ManifestEntry::Status::Deleted;
      entries[index].snapshot_id = snapshot_id_;
      on_removed(entries[index].file);
    }
    manifest = write_manifest(storage_, table_, new_location_(), entries);
  }
}

void ManifestEditor::merge(const std::vector<std::size_t>& indexes) {
  if (indexes.size() < 2) return;
  std::vector<ManifestEntry> entries;
  for (const std::size_t index : indexes) {
    read_existing(manifests_[index], entries);
    manifests_[index].location.clear();
  }
  manifests_[indexes[0]] = write_manifest(storage_, table_, new_location_(), entries);
}

void ManifestEditor::merge() {
  const Properties& properties = table_.properties;
  if (!boolean_property(properties, "commit.manifest-merge.enabled", true)) return;
  const std::int64_t least_count = integer_property(properties, "commit.manifest.min-count-to-merge", 100, 0);
  const std::int64_t target_bytes =
      integer_property(properties, "commit.manifest.target-size-bytes", std::int64_t{8} << 20, 1, INT64_MAX);
  std::map<std::pair<std::int32_t, bool>, std::vector<std::size_t>> small;
  for (const Manifest& manifest : manifests_) {
    // A manifest that `remove` has written has no snapshot yet, and must keep its deleted entries.
    if (manifest.snapshot_id && manifest.bytes <= target_bytes / 2) {
      small[{manifest.spec_id, manifest.holds_deletes}].push_back(&manifest - manifests_.data());
    }
  }
  for (auto& [group, indexes] : small) {
    // The commit's own manifest counts too.
    if (std::ssize(indexes) + 1 < least_count) continue;
    keep_worth_merging(manifests_, indexes);
    std::vector<std::size_t> bin;
    std::int64_t bytes = 0;
    for (const std::size_t index : indexes) {
      if (bytes + manifests_[index].bytes > target_bytes) {
        merge(std::exchange(bin, {}));
        bytes = 0;
      }
      bytes += manifests_[index].bytes;
      bin.push_back(index);
    }
    merge(bin);
  }
  std::erase_if(manifests_, [](const Manifest& manifest) { return manifest.location.empty(); });
}

}  // namespace dipper::iceberg

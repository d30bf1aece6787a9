#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "iceberg/manifest.h"

namespace dipper::iceberg {

/// Turns the manifests of a snapshot into those that its child keeps. The storage and the table must outlive the
/// editor. Calls throw Error.
class ManifestEditor {
 public:
  using EntryTest = std::function<bool(const ManifestEntry&)>;

  /// `new_location` names each manifest that the editor writes for the snapshot `snapshot_id`.
  ManifestEditor(storage::Storage& storage, const TableMetadata& table, std::int64_t snapshot_id,
                 std::vector<Manifest> manifests, std::function<std::string()> new_location);

  /// Newest first.
  [[nodiscard]] const std::vector<Manifest>& manifests() const { return manifests_; }

  /// Marks as deleted the files that pass `goes`, in the manifests that pass `may_hold`, and shows each to
  /// `on_removed`. `goes` sees the metrics of delete files only. Call at most once for data, and once for deletes.
  void remove(const std::function<bool(const Manifest&)>& may_hold, const EntryTest& goes,
              const std::function<void(const ContentFile&)>& on_removed);
  /// Merges small manifests, as the table's `commit.manifest*` properties say. Call last.
  void merge();

 private:
  /// Adds a manifest's live entries, as those of an earlier snapshot.
  void read_existing(const Manifest& manifest, std::vector<ManifestEntry>& entries) const;
  /// Merges the manifests at these indexes into the first of them, and clears the locations of the others.
  void merge(const std::vector<std::size_t>& indexes);

  storage::Storage& storage_;
  const TableMetadata& table_;
  std::int64_t snapshot_id_;
  std::vector<Manifest> manifests_;
  std::function<std::string()> new_location_;
};

}  // namespace dipper::iceberg

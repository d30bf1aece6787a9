#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "iceberg/table_metadata.h"
#include "storage/storage.h"

/// Manifests and manifest lists. Versions 1 to 3 are read, and version 2 is written. The functions are thread-safe, and
/// throw Error with the file's location.
namespace dipper::iceberg {

/// What a file records about one field. Bounds are in the form of `to_bound`.
struct FieldMetrics {
  std::int32_t field_id = 0;
  std::optional<std::int64_t> bytes;
  /// Includes nulls and NaNs.
  std::optional<std::int64_t> values;
  std::optional<std::int64_t> nulls;
  std::optional<std::int64_t> nans;
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

/// A data file or a delete file.
struct ContentFile {
  enum class Content : std::uint8_t { Data, PositionDeletes, EqualityDeletes };

  Content content = Content::Data;
  std::string location;
  /// In upper case: `PARQUET`, `ORC`, `AVRO`, or `PUFFIN` for a deletion vector.
  std::string format;
  std::int32_t spec_id = 0;
  PartitionValues partition;
  std::int64_t records = 0;
  std::int64_t bytes = 0;
  /// Sorted by id.
  std::vector<FieldMetrics> metrics;
  /// Set if the file is encrypted.
  std::optional<std::string> key_metadata;
  std::vector<std::int64_t> split_offsets;
  std::vector<std::int32_t> equality_ids;
  std::optional<std::int32_t> sort_order_id;
  /// The one data file whose rows a delete file deletes, or empty.
  std::string referenced_data_file;
  /// Where a deletion vector lies in its Puffin file.
  std::optional<std::int64_t> content_offset;
  std::optional<std::int64_t> content_bytes;

  /// Null if the file records nothing about the field.
  [[nodiscard]] const FieldMetrics* metrics_of(std::int32_t field_id) const;
};

struct ManifestEntry {
  enum class Status : std::uint8_t { Existing, Added, Deleted };

  Status status = Status::Added;
  /// The reader fills these three in from the manifest. A writer leaves them empty for an added file, so that the
  /// manifest serves every attempt to commit.
  std::optional<std::int64_t> snapshot_id;
  std::optional<std::int64_t> sequence_number;
  std::optional<std::int64_t> file_sequence_number;
  ContentFile file;
};

/// The values that one partition field has in a manifest.
struct FieldSummary {
  bool has_null = false;
  std::optional<bool> has_nan;
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

/// An entry of a manifest list.
struct Manifest {
  struct Count {
    std::optional<std::int64_t> files;
    std::optional<std::int64_t> rows;
  };

  std::string location;
  std::int64_t bytes = 0;
  std::int32_t spec_id = 0;
  bool holds_deletes = false;
  /// These three are empty for a new manifest, until `write_manifest_list` gives them the snapshot's.
  std::optional<std::int64_t> snapshot_id;
  std::optional<std::int64_t> sequence_number;
  std::optional<std::int64_t> min_sequence_number;
  /// Version 1 may leave the counts out. `read_manifest_list` then counts the entries.
  Count added;
  Count existing;
  Count deleted;
  /// One for each field of the spec, or none if they are not known.
  std::vector<FieldSummary> partitions;
  std::optional<std::string> key_metadata;

  /// Adds an entry to the counts, which must be known.
  void count(const ManifestEntry& entry);
  [[nodiscard]] bool may_have_live_files() const { return added.files != 0 || existing.files != 0; }
};

/// What a reader wants of a manifest. The reader passes over the rest without decoding it.
struct EntrySelection {
  /// Null for every partition.
  std::function<bool(const PartitionValues&)> partition;
  /// The fields whose metrics are wanted, or null for all.
  const std::set<std::int32_t>* metrics = nullptr;
  bool with_deleted = false;
};

/// `admit` is called with the location of the list and of each manifest, before that is read. It may throw.
std::vector<Manifest> read_manifest_list(
    storage::Storage& storage, const TableMetadata& table, const Snapshot& snapshot,
    const std::function<void(const std::string&)>& admit = [](const std::string& /*location*/) {});
/// `visit` may take the entry's contents. A manifest with fewer entries than its list says is damaged.
void read_manifest(storage::Storage& storage, const TableMetadata& table, const Manifest& manifest,
                   const EntrySelection& selection, const std::function<void(ManifestEntry&)>& visit);

/// The entries must be of one spec, and all data or all deletes. There must be at least one.
Manifest write_manifest(storage::Storage& storage, const TableMetadata& table, const std::string& location,
                        std::span<const ManifestEntry> entries);
/// Writes the file that `snapshot.manifest_list` names.
void write_manifest_list(storage::Storage& storage, const Snapshot& snapshot, std::span<const Manifest> manifests);

}  // namespace dipper::iceberg

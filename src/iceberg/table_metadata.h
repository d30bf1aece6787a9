#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"
#include "iceberg/partition_spec.h"
#include "iceberg/schema.h"

namespace dipper::iceberg {

inline constexpr const char* kMainBranch = "main";

struct Snapshot {
  std::int64_t id = 0;
  std::optional<std::int64_t> parent_id;
  std::int64_t sequence_number = 0;
  std::int64_t timestamp_ms = 0;
  /// Empty if a snapshot of version 1 lists its `manifests` itself.
  std::string manifest_list;
  std::vector<std::string> manifests;
  /// Includes `operation`.
  Properties summary;
  std::optional<std::int32_t> schema_id;
  /// The snapshot as the metadata file holds it, so that a commit need not print the earlier snapshots again.
  std::string json;
};
using SnapshotPtr = std::shared_ptr<const Snapshot>;

/// A branch or a tag.
struct SnapshotRef {
  std::int64_t snapshot_id = 0;
  bool is_branch = true;
  std::optional<std::int64_t> min_snapshots_to_keep;
  std::optional<std::int64_t> max_snapshot_age_ms;
  std::optional<std::int64_t> max_ref_age_ms;
};

/// When a snapshot became the current one.
struct HistoryEntry {
  std::int64_t timestamp_ms = 0;
  std::int64_t snapshot_id = 0;
};

struct EarlierMetadata {
  std::int64_t timestamp_ms = 0;
  std::string location;
};

/// A file of `statistics` or `partition-statistics`, which Dipper keeps until its snapshot expires.
struct StatisticsFile {
  std::int64_t snapshot_id = 0;
  std::string path;
  bool is_of_partitions = false;
  std::string json;
};

/// One metadata file. Locations are spelt as the file spells them: `path_of` gives a path for Storage.
struct TableMetadata {
  /// Where this was read from. Empty before the table's first commit.
  std::string metadata_location;

  int format_version = 2;
  std::string uuid;
  std::string location;
  std::int64_t last_sequence_number = 0;
  std::int64_t last_updated_ms = 0;
  std::int32_t last_column_id = 0;
  std::vector<Schema> schemas;
  std::int32_t current_schema_id = 0;
  std::vector<PartitionSpec> specs;
  std::int32_t default_spec_id = 0;
  std::int32_t last_partition_id = kNoPartitionField;
  Properties properties;
  /// In the order in which they were added.
  std::vector<SnapshotPtr> snapshots;
  /// Holds `main` whenever the table has a current snapshot.
  std::map<std::string, SnapshotRef> refs;
  std::vector<HistoryEntry> history;
  std::vector<EarlierMetadata> earlier;
  std::vector<StatisticsFile> statistics;
  /// The JSON of the members that Dipper only passes on, such as `sort-orders`, by their keys.
  Properties other_members;

  /// These four throw BadRecord for an id that the file lacks.
  [[nodiscard]] const Schema& schema(std::int32_t id) const;
  [[nodiscard]] const Schema& schema() const { return schema(current_schema_id); }
  [[nodiscard]] const PartitionSpec& spec(std::int32_t id) const;
  [[nodiscard]] const PartitionSpec& spec() const { return spec(default_spec_id); }
  /// The field in the current schema or, if it was dropped, in the latest schema that has it. Null if none has.
  [[nodiscard]] const NestedField* find_field(std::int32_t id) const;
  /// The types of a spec's values. A field whose transform or source is not known has the type Unknown.
  [[nodiscard]] std::vector<FieldType> partition_types(const PartitionSpec& of) const;

  /// Null if there is none.
  [[nodiscard]] SnapshotPtr find_snapshot(std::int64_t id) const;
  [[nodiscard]] SnapshotPtr current_snapshot() const;
  /// The snapshot with this id, then its parent, and so on as far as the table keeps them.
  [[nodiscard]] std::vector<SnapshotPtr> ancestry(std::int64_t id) const;
};
using MetadataPtr = std::shared_ptr<const TableMetadata>;

/// Reads a metadata file's text. Throws BadRecord or Unsupported, with `metadata_location` in the message.
TableMetadata parse_metadata(std::string_view json, const std::string& metadata_location);
std::string print_metadata(const TableMetadata& metadata);

/// Each is the JSON that the metadata file and a REST catalog have.
std::string print_schema(const Schema& schema);
std::string print_spec(const PartitionSpec& spec);
std::string print_partition_fields(const PartitionSpec& spec);
std::string print_snapshot(const Snapshot& snapshot);
std::string print_ref(const SnapshotRef& ref);

/// Milliseconds since 1970.
std::int64_t now_ms();

}  // namespace dipper::iceberg

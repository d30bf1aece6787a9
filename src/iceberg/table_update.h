#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "iceberg/table_metadata.h"

namespace dipper::iceberg {

/// The changes of one commit, in both forms that catalogs take: the next metadata, and the requirements and updates of
/// the REST protocol. Each method changes `result` at once.
class TableUpdate {
 public:
  /// Throws Unsupported for version 3. A table of version 1 must be upgraded before it gets a snapshot or a spec.
  explicit TableUpdate(MetadataPtr base);
  /// The first commit of a new table, of version 2. The spec's fields need no ids.
  TableUpdate(const std::string& location, Schema schema, std::vector<PartitionField> spec,
              const Properties& properties);

  /// Null for a new table.
  [[nodiscard]] const MetadataPtr& base() const { return base_; }
  [[nodiscard]] const TableMetadata& result() const { return result_; }
  [[nodiscard]] bool is_empty() const { return updates_.empty(); }
  /// The members `requirements` and `updates` of a REST commit, as a JSON object.
  [[nodiscard]] std::string rest_request() const;

  /// Throws Unsupported unless the result is of version 2.
  void require_version_2() const;

  /// Gives the schema an id, and makes it the current one. New fields' ids must follow `last_column_id`.
  void set_schema(Schema schema);
  /// Makes a spec the default. A field without an id gets that of an equal earlier field, or a new one.
  void set_spec(std::vector<PartitionField> fields);
  void set_properties(const Properties& properties);
  void remove_properties(const std::vector<std::string>& keys);
  void set_location(const std::string& location);
  /// Makes a table of version 1 one of version 2.
  void upgrade();

  /// Adds a snapshot, whose sequence number must follow the table's last, and makes it the head of `main`.
  void add_snapshot(Snapshot snapshot);
  /// Makes a snapshot of the table the head of `main`.
  void set_current(std::int64_t snapshot_id);
  /// Also removes their statistics, and the history up to the last of them. No ref may name them.
  void remove_snapshots(const std::set<std::int64_t>& ids);
  void remove_ref(const std::string& name);

 private:
  /// A requirement is about the base, so a new table has none of these.
  void require(const std::string& type, const std::string& key, std::int32_t TableMetadata::* member);
  void move_main(std::int64_t snapshot_id, std::int64_t timestamp_ms);
  void require_ref(const std::string& name);

  MetadataPtr base_;
  TableMetadata result_;
  // Each is a JSON object.
  std::set<std::string> requirements_;
  std::vector<std::string> updates_;
};

}  // namespace dipper::iceberg

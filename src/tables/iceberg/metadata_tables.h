#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "iceberg/table_scan.h"
#include "tables/scopes.h"

/// The tables that describe an Iceberg table, such as `db.t.snapshots`.
namespace dipper::tables {

struct MetadataTable {
  using Rows = std::function<void(Value::Items row)>;

  std::string_view name;
  /// Whether the rows describe the files of one snapshot, and so tell of the table's values.
  bool lists_files = false;
  std::vector<Field> (*columns)(const iceberg::TableScan& scan) = nullptr;
  void (*rows)(const iceberg::TableScan& scan, const Rows& add) = nullptr;
};

/// Null if no metadata table has the name.
const MetadataTable* find_metadata_table(std::string_view name);

/// The rows as a table for the engine. They are worked out when a scan first needs them.
std::shared_ptr<const lake::Table> metadata_rows(const ReadScope& scope, const std::string& name,
                                                 const MetadataTable& table,
                                                 std::shared_ptr<const iceberg::TableScan> scan);

}  // namespace dipper::tables

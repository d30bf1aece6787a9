#pragma once

#include <memory>
#include <vector>

#include "iceberg/table_scan.h"
#include "tables/kind.h"

/// An Iceberg table's rows. The functions check no grant and apply no mask, and throw Error.
namespace dipper::tables {

/// A column of a type that Dipper lacks is BINARY, and reading it fails.
std::vector<Field> iceberg_columns(const iceberg::Schema& schema);
/// The columns, and the virtual column that follows them.
inline std::vector<Field> with_file_name(std::vector<Field> columns) {
  columns.push_back({"input__file__name", Kind::String});
  return columns;
}
/// A schema's columns, as Parquet files without partition keys.
std::shared_ptr<const lake::Layout> iceberg_layout(const CatalogScope& scope, const catalog::Table& table,
                                                   const iceberg::Schema& schema);

/// What a scan needs of the statement. The scope must outlive the scan.
iceberg::TableScan::Source scan_source(const CatalogScope& scope, const catalog::Table& table,
                                       const iceberg::MetadataPtr& metadata, const iceberg::SnapshotPtr& snapshot,
                                       std::int32_t schema_id);

/// The current snapshot of `metadata_of`, with its deletes applied. Its index is an `iceberg::TableScan`.
std::shared_ptr<const lake::Table> iceberg_rows(const ReadScope& scope, const catalog::Table& table);
/// The same for any snapshot of any metadata of the table, in one of its schemas. A null snapshot has no rows.
std::shared_ptr<const lake::Table> iceberg_rows(const ReadScope& scope, const catalog::Table& table,
                                                const iceberg::MetadataPtr& metadata,
                                                const iceberg::SnapshotPtr& snapshot, std::int32_t schema_id);

}  // namespace dipper::tables

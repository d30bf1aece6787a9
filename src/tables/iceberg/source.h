#pragma once

#include <memory>
#include <optional>

#include "iceberg/table_scan.h"
#include "tables/kind.h"

/// An Iceberg table's rows. The functions check no grant and apply no mask, and throw Error.
namespace dipper::tables {

/// A schema's columns, as Parquet files without partition keys. A column of a type that Dipper lacks is BINARY, and
/// reading it fails.
std::shared_ptr<const lake::Layout> iceberg_layout(const CatalogScope& scope, const catalog::Table& table,
                                                   const iceberg::Schema& schema);

/// The current snapshot of `metadata_of`, with its deletes applied. Its index is an `iceberg::TableScan`.
std::shared_ptr<const lake::Table> iceberg_rows(const ReadScope& scope, const catalog::Table& table);
/// The same for any snapshot of any metadata of the table, in one of its schemas. A null snapshot has no rows.
std::shared_ptr<const lake::Table> iceberg_rows(const ReadScope& scope, const catalog::Table& table,
                                                const iceberg::MetadataPtr& metadata,
                                                const iceberg::SnapshotPtr& snapshot, std::int32_t schema_id);

}  // namespace dipper::tables

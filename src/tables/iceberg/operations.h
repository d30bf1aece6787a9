#pragma once

#include <functional>
#include <memory>
#include <string>

#include "iceberg/table_operations.h"
#include "tables/kind.h"

/// The way from an Iceberg table's definition to its metadata. The definition's columns and properties are only a copy
/// for listings, and the metadata decides. The functions throw Error.
namespace dipper::tables {

const TableKind& iceberg_kind();
std::unique_ptr<TableSource> iceberg_source(const CatalogScope& scope, const catalog::Table& table);
std::unique_ptr<TableSink> iceberg_sink(const WriteScope& scope, InsertQueries& queries,
                                        const std::vector<catalog::Table>& targets);

/// The table in its catalog, for as long as the statement runs. `load` and `commit` throw UnknownTable once the table
/// has been dropped. A commit also updates the definition's copy. Do not commit inside `Stores::transact`.
iceberg::TableOperations& operations_of(const CatalogScope& scope, const catalog::Table& table);
/// The table's metadata as the statement first loaded it, so that all the statement's reads of the table agree, also
/// after the statement has committed. `Snapshots::release` forgets it.
iceberg::MetadataPtr metadata_of(const CatalogScope& scope, const catalog::Table& table);
/// The definition with the columns, comment, properties and location that `metadata` has.
catalog::Table defined_by(catalog::Table table, const iceberg::TableMetadata& metadata);

/// A definition that no catalog holds, and that can only be read. `path` is a metadata file, or the folder of a table
/// whose metadata files are numbered `v1`, `v2` and so on. The caller checks the right to name the path.
catalog::Table iceberg_table_at(const CatalogScope& scope, const std::string& name, const std::string& path);

}  // namespace dipper::tables

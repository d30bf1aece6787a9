#pragma once

#include <vector>

#include "tables/kind.h"

/// What CREATE TABLE and ALTER TABLE share.
namespace dipper::tables {

/// A definition with only the database and name set. Throws UnknownName if the database does not exist.
catalog::Table named(const CatalogScope& scope, const hiveql::TableName& name);
/// The declared columns, or the schema's columns for an Avro table with one or a Kafka table that declares none.
std::vector<catalog::Column> columns_of(const CatalogScope& scope, const catalog::Table& table);
/// Throws Unsupported if the columns have what only an Iceberg table takes, and the table is of another kind.
void refuse_iceberg_columns(const catalog::Table& table, const std::vector<hiveql::ColumnDefinition>& columns);
/// Throws unless the table could be read and written. Applies the property EXTERNAL, as Hive does.
void check_definition(const CatalogScope& scope, catalog::Table& table);
/// Adds or replaces the table in its catalog, and returns the table's id.
std::int64_t store(const CatalogScope& scope, const catalog::Table& table);
/// As `store`, for a table of files whose folder was claimed. Throws Conflict if the name has since been taken.
std::int64_t store_new(const CatalogScope& scope, const catalog::Table& table);

}  // namespace dipper::tables

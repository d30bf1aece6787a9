#pragma once

#include <vector>

#include "tables/kind.h"

/// What CREATE TABLE and ALTER TABLE share.
namespace dipper::tables {

/// A table with only its name. Throws UnknownName for its database.
catalog::Table named(const CatalogScope& scope, const hiveql::TableName& name);
/// The listed columns, or those that a schema gives a Kafka table that lists none.
std::vector<catalog::Column> columns_of(const CatalogScope& scope, const catalog::Table& table);
/// Throws unless the table could be read and written. Takes the property EXTERNAL, as Hive does.
void check_definition(const CatalogScope& scope, catalog::Table& table);
/// Adds or replaces it in its catalog, and returns its id.
std::int64_t store(const CatalogScope& scope, const catalog::Table& table);
/// As `store`, for a table of files whose folder was claimed. Throws Conflict if its name has been taken since.
std::int64_t store_new(const CatalogScope& scope, const catalog::Table& table);

}  // namespace dipper::tables

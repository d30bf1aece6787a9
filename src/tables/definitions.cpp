#include "tables/definitions.h"

#include <fmt/format.h>

#include <algorithm>

#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/formats.h"
#include "tables/iceberg/definition.h"
#include "tables/policy/detours.h"
#include "tables/topic/topic.h"

namespace dipper::tables {

using catalog::Table;

Table named(const CatalogScope& scope, const hiveql::TableName& name) {
  const auto [database, table] = scope.names.key_of(name);
  scope.names.require_database(database);
  return {.database = database, .name = table};
}

std::vector<catalog::Column> columns_of(const CatalogScope& scope, const Table& table) {
  if (has(table, Capability::Snapshots)) return with_metadata(scope, table).columns;
  if (has_avro_schema(table) && table.unreadable.empty()) return avro_columns(scope, table);
  if (!has(table, Capability::Offsets) || !table.columns.empty()) return table.columns;
  return stored_columns(definitions_of(compile_topic(scope, table)->definition().columns, {}));
}

void refuse_iceberg_columns(const Table& table, const std::vector<hiveql::ColumnDefinition>& columns) {
  for (const hiveql::ColumnDefinition& column : columns) {
    if (column.not_null) require(table, Capability::Snapshots, "NOT NULL", column.position);
    if (!column.parents.empty()) require(table, Capability::Snapshots, "change of a single field", column.position);
  }
}

void check_definition(const CatalogScope& scope, Table& table) {
  refuse_detour(scope, table);
  if (kind_of(table).check == nullptr || !table.unreadable.empty()) return;
  for (const Properties* properties : {&table.properties, &table.serde_properties}) {
    for (const auto& [key, value] : *properties) execution::check_property(key, value);
  }
  kind_of(table).check(scope, table);
}

std::int64_t store(const CatalogScope& scope, const Table& table) {
  scope.names.require_database(table.database);
  catalog::Catalog& catalog = scope.stores.catalog_of(table);
  if (!catalog.databases().find(table.database)) catalog.databases().add({table.database});
  return scope.names.put_table(table);
}

std::int64_t store_new(const CatalogScope& scope, const Table& table) {
  if (scope.stores.catalog_of(table).tables().find(table.database, table.name)) throw changed_meanwhile(table);
  if (has(table, Capability::Folders)) OtherTables(scope, {}).check_placing(table, table.location);
  return store(scope, table);
}

}  // namespace dipper::tables

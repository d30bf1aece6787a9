#include "tables/iceberg/stored_catalog.h"

#include <fmt/format.h>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "iceberg/files.h"
#include "storage/path.h"
#include "tables/iceberg/definition.h"

namespace dipper::tables {

/// The two names are Hive's and Impala's for the metastore itself.
std::unique_ptr<IcebergCatalog> other_catalog_of(const CatalogScope& scope, const catalog::Table& table) {
  const std::string name = text_setting(table.properties, kIcebergCatalogProperty);
  if (name == "default_iceberg" || name == "hive.catalog" || is_location_based(table)) return nullptr;
  return named_catalog_of(scope, table);
}

bool is_in_namespace(const CatalogScope& scope, const catalog::Table& table) {
  return named_catalog_of(scope, {.database = table.database, .name = table.name}) != nullptr;
}

catalog::Table latest_definition(const CatalogScope& scope, const catalog::Table& table) {
  std::optional<catalog::Table> latest = scope.catalog.tables().find(table.database, table.name);
  if (latest && latest->id == table.id && has(*latest, Capability::Snapshots)) return std::move(*latest);
  throw Error(ErrorCode::UnknownTable, fmt::format("`{}` was dropped or renamed during the statement", table.name));
}

bool swap_metadata(const CatalogScope& scope, const catalog::Table& table, const std::string& expected,
                   const std::function<catalog::Table(catalog::Table)>& edit) {
  bool is_swapped = false;
  const auto attempt = [&] {
    is_swapped = scope.catalog.tables().swap(edit(latest_definition(scope, table)), expected);
  };
  scope.stores.has_metastore() ? attempt() : scope.stores.transact(attempt);
  return is_swapped;
}

std::string commit_lock_name(const std::string& database, const std::string& table) {
  return fmt::format("iceberg commit {}.{}", database, table);
}

FolderMetadata find_folder_metadata(storage::Storage& storage, const std::string& folder) {
  const std::string inner = storage::child(folder, "metadata");
  const std::optional<storage::Entry> entry = storage.find(inner);
  FolderMetadata found;
  std::pair<bool, std::int64_t> highest{false, -1};
  for (const storage::Entry& file : entry && entry->is_folder ? storage.list(inner) : std::vector<storage::Entry>()) {
    const std::string_view name = file.name;
    const bool is_numbered = name.starts_with('v');
    const std::int64_t version = iceberg::is_metadata_name(name) ? iceberg::metadata_version(name) : -1;
    if (version < 0 || std::pair(is_numbered, version) < highest) continue;
    highest = {is_numbered, version};
    found = {storage::child(inner, name), is_numbered};
  }
  return found;
}

std::string current_metadata_in(storage::Storage& storage, const std::string& folder) {
  const FolderMetadata found = find_folder_metadata(storage, folder);
  if (found.is_numbered) return iceberg::location_of(found.newest);
  if (found.newest.empty()) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("{} holds no Iceberg table", iceberg::printable_location(folder)),
                Hint{"name the folder that holds the folder `metadata`; a new table needs columns"});
  }
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("only the catalog of the Iceberg table in {} knows which metadata file is current",
                          iceberg::printable_location(folder)),
              Hint{fmt::format("name that file, in CREATE TABLE with the property metadata_location; the newest is {}",
                               iceberg::printable_location(found.newest))});
}

}  // namespace dipper::tables

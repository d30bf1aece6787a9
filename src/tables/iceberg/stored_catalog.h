#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tables/iceberg/catalog.h"

/// Iceberg tables whose current metadata file is named by the home's catalog, a metastore or their own folder.
namespace dipper::tables {

/// As `named_catalog_of`, but also null for the values of `iceberg.catalog` that name no catalog.
std::unique_ptr<IcebergCatalog> other_catalog_of(const CatalogScope& scope, const catalog::Table& table);
/// Whether the table's database is a namespace of a named catalog.
bool is_in_namespace(const CatalogScope& scope, const catalog::Table& table);

/// The definition as the catalog has it now. Throws UnknownTable if the table has been dropped or renamed.
catalog::Table latest_definition(const CatalogScope& scope, const catalog::Table& table);
/// Stores the definition that `edit` makes of the table's latest, if the table's metadata file is still `expected`.
/// Returns false otherwise. May throw OutcomeUnknown.
bool swap_metadata(const CatalogScope& scope, const catalog::Table& table, const std::string& expected,
                   const std::function<catalog::Table(catalog::Table)>& edit);
/// The name of the lock with which the writers of one home take turns to commit. The lock only saves them from losing
/// races: `swap_metadata` is what keeps a commit safe.
std::string commit_lock_name(const std::string& database, const std::string& table);

/// The metadata files in a table's folder.
struct FolderMetadata {
  /// The path of the file with the highest version. Empty if there is none.
  std::string newest;
  /// Whether the files are named `v1.metadata.json` and so on, so that the newest is the current one.
  bool is_numbered = false;
};
FolderMetadata find_folder_metadata(storage::Storage& storage, const std::string& folder);
/// The location of the current metadata file of a table that no catalog keeps. Throws InvalidArgument.
std::string current_metadata_in(storage::Storage& storage, const std::string& folder);

}  // namespace dipper::tables

#include "tables/iceberg/dropping.h"

#include <fmt/format.h>

#include <algorithm>

#include "iceberg/files.h"
#include "iceberg/manifest.h"
#include "storage/path.h"
#include "tables/folder/file_tables.h"
#include "tables/iceberg/definition.h"
#include "tables/iceberg/stored_catalog.h"

namespace dipper::tables {
namespace {

/// Tells whether locations lie in a folder, through any link. Each location's own folder is resolved once.
class FolderTest {
 public:
  explicit FolderTest(std::string folder) : folder_(std::move(folder)) {}

  bool holds(const std::string& location) {
    const auto [known, is_new] = answers_.try_emplace(location.substr(0, location.rfind('/')));
    if (is_new)
      known->second = storage::is_within(storage::locate(storage::parent(iceberg::path_of(location))), folder_);
    return known->second;
  }

 private:
  std::string folder_;
  std::map<std::string, bool> answers_;
};

/// A table that cannot be read must not keep every other table from being dropped.
bool needs_file_in(const CatalogScope& scope, const catalog::Table& table, FolderTest& folder) {
  bool needs = false;
  try {
    iceberg::TableOperations& operations = operations_of(scope, table);
    const iceberg::MetadataPtr metadata = operations.load();
    needs = !metadata->metadata_location.empty() && folder.holds(metadata->metadata_location);
    std::set<std::string> seen;
    for_each_needed_file(operations.storage(), *metadata, seen, [&](const std::string& location) {
      scope.context.cancellation.check();
      needs = needs || folder.holds(location);
    });
  } catch (const Error&) {
    scope.context.cancellation.check();
  }
  return needs;
}

std::optional<catalog::Table> user_of_folder(const CatalogScope& scope, const std::string& folder,
                                             const std::vector<catalog::Table>& dropped) {
  FolderTest test(folder);
  for (const catalog::TableLocation& place : scope.catalog.tables().locations("")) {
    const bool is_inside = storage::is_within(place.location, folder);
    if (std::ranges::count(dropped, place.table_id, &catalog::Table::id) > 0 || (place.is_partition && !is_inside))
      continue;
    std::optional<catalog::Table> other = scope.catalog.tables().find(place.database, place.table);
    if (!other) continue;
    if (is_inside && (place.is_partition || other->location == place.location)) return other;
    if (has(*other, Capability::Snapshots) && needs_file_in(scope, *other, test)) return other;
  }
  return std::nullopt;
}

}  // namespace

void for_each_needed_file(storage::Storage& storage, const iceberg::TableMetadata& table, std::set<std::string>& seen,
                          const std::function<void(const std::string& location)>& visit) {
  const std::set<std::int32_t> no_metrics;
  for (const iceberg::SnapshotPtr& snapshot : table.snapshots) {
    if (!snapshot->manifest_list.empty()) {
      if (!seen.insert(snapshot->manifest_list).second) continue;
      visit(snapshot->manifest_list);
    }
    std::ranges::for_each(snapshot->manifests, visit);
    for (const iceberg::Manifest& manifest : iceberg::read_manifest_list(storage, table, *snapshot)) {
      if (!seen.insert(manifest.location).second) continue;
      visit(manifest.location);
      iceberg::read_manifest(storage, table, manifest, {.metrics = &no_metrics},
                             [&](iceberg::ManifestEntry& entry) { visit(entry.file.location); });
    }
  }
}

catalog::Table folder_lock_of(const catalog::Table& table) {
  return {
      .database = table.database, .name = table.name, .kind = catalog::Table::Kind::Files, .location = table.location};
}

bool leaves_named_catalog(const CatalogScope& scope, const catalog::Table& table) {
  return has(table, Capability::Snapshots) &&
         (is_in_namespace(scope, table) || (owns_files(table) && other_catalog_of(scope, table) != nullptr));
}

void drop_from_named_catalog(const WriteScope& scope, const catalog::Table& table, bool purges) {
  if (!leaves_named_catalog(scope, table) || scope.writes.keeps_files) return;
  const std::unique_ptr<IcebergCatalog> other = other_catalog_of(scope, table);
  if (other->contains(table)) other->drop(table, purges);
}

bool drops_folder(const WriteScope& scope, const catalog::Table& table, const std::vector<catalog::Table>& dropped) {
  if (!owns_files(table) || scope.writes.keeps_files || table.location.empty() ||
      !boolean_property(table.properties, "gc.enabled", true) || other_catalog_of(scope, table) != nullptr) {
    return false;
  }
  const std::optional<catalog::Table> user = user_of_folder(scope, table.location, dropped);
  if (!user) return true;
  scope.context.notice(fmt::format(
      "the files in {} stay, because {} needs some of them", iceberg::printable_location(table.location),
      scope.access.allows(Right::See, *user) ? fmt::format("`{}`", display_name(scope, *user)) : "another table"));
  return false;
}

}  // namespace dipper::tables

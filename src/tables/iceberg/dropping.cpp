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
    if (is_new) {
      known->second = storage::is_within(storage::locate(storage::parent(iceberg::path_of(location))), folder_);
    }
    return known->second;
  }

 private:
  std::string folder_;
  std::map<std::string, bool> answers_;
};

/// The table without the snapshots that can hold no file of another table's that the rest lack. Those are the ones that
/// Dipper has added to a parent that is still there, unless they are the head of a branch or a tag.
iceberg::TableMetadata without_own_steps(iceberg::TableMetadata table) {
  std::set<std::int64_t> ids;
  std::set<std::int64_t> heads;
  for (const iceberg::SnapshotPtr& snapshot : table.snapshots) ids.insert(snapshot->id);
  for (const auto& [name, ref] : table.refs) heads.insert(ref.snapshot_id);
  std::erase_if(table.snapshots, [&](const iceberg::SnapshotPtr& snapshot) {
    return find_property(snapshot->summary, "engine-name") == "dipper" && snapshot->parent_id &&
           ids.contains(*snapshot->parent_id) && !heads.contains(snapshot->id);
  });
  return table;
}

/// A table that cannot be read must not keep every other table from being dropped.
bool needs_file_in(const CatalogScope& scope, const catalog::Table& table, FolderTest& folder) {
  bool needs = false;
  const auto test = [&](const std::string& location) {
    scope.context.cancellation.check();
    needs = needs || (!location.empty() && folder.holds(location));
  };
  try {
    iceberg::TableOperations& operations = operations_of(scope, table);
    const iceberg::MetadataPtr metadata = operations.load();
    test(metadata->metadata_location);
    test(iceberg::new_data_location(*metadata, "next"));
    for (const iceberg::SnapshotPtr& snapshot : metadata->snapshots) test(snapshot->manifest_list);
    std::set<std::string> seen;
    if (!needs) for_each_needed_file(operations.storage(), without_own_steps(*metadata), seen, test);
  } catch (const Error&) {
    scope.context.cancellation.check();
  }
  return needs;
}

std::optional<catalog::Table> user_of_folder(const CatalogScope& scope, const std::string& folder,
                                             const std::vector<catalog::Table>& dropped) {
  const auto stays = [&](std::int64_t id) { return std::ranges::count(dropped, id, &catalog::Table::id) == 0; };
  const std::vector<std::string> own_databases = scope.catalog.databases().names();
  std::set<std::string> databases;
  for (const catalog::TableLocation& place : scope.catalog.tables().locations("")) {
    if (!stays(place.table_id)) continue;
    // A namespace's catalog is not asked, since it may be down or not configured in this session.
    const bool is_own = std::ranges::binary_search(own_databases, place.database);
    if (is_own) databases.insert(place.database);
    if (!storage::is_within(place.location, folder)) continue;
    if (!is_own && place.database.find('.') != std::string::npos) {
      return catalog::Table{.id = place.table_id, .database = place.database, .name = place.table};
    }
    std::optional<catalog::Table> other = scope.catalog.tables().find(place.database, place.table);
    if (other && (place.is_partition || other->location == place.location)) return other;
  }
  FolderTest test(folder);
  for (const std::string& database : databases) {
    for (const catalog::Table& other : scope.catalog.tables().list(database)) {
      if (has(other, Capability::Snapshots) && stays(other.id) && needs_file_in(scope, other, test)) return other;
    }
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

catalog::Table hold_commits(const CatalogScope& scope, Transaction& transaction, const catalog::Table& table) {
  wait_for_lock(scope, fmt::format("a commit to `{}`", table.name),
                [&] { return transaction.at(table.location).try_lock(commit_lock_name(table.database, table.name)); });
  std::optional<catalog::Table> latest = scope.catalog.tables().find(table.database, table.name);
  if (latest && latest->id == table.id && latest->location == table.location && owns_files(*latest)) {
    return std::move(*latest);
  }
  throw changed_meanwhile(table);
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

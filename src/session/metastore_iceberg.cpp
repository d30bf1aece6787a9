#include "session/metastore_iceberg.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/config/hadoop_settings.h"
#include "iceberg/files.h"
#include "iceberg/manifest.h"
#include "metastore/iceberg_commit.h"
#include "storage/path.h"
#include "tables/iceberg/definition.h"
#include "tables/iceberg/dropping.h"
#include "tables/iceberg/stored_catalog.h"
#include "tables/policy/detours.h"

namespace dipper::session {
namespace {

/// Dipper reads a table's files with its own rights. So only an administrator's metadata may name a file outside the
/// folders that the table has been given.
class OwnFolders {
 public:
  OwnFolders(const tables::CatalogScope& scope, const std::string& location, const Properties& properties)
      : scope_(scope), folders_(tables::folders_in_properties(properties)), is_free_(scope.access.is_admin()) {
    folders_.push_back(location);
  }

  void check(const std::string& location) const {
    if (is_free_) return;
    const std::string path = storage::locate(iceberg::path_of(location));
    if (std::ranges::any_of(folders_, [&](const std::string& folder) { return storage::is_within(path, folder); })) {
      return;
    }
    scope_.access.require_admin("an Iceberg table's files outside its folder");
  }

  /// Reads the metadata, and checks what it names that `base` does not.
  [[nodiscard]] iceberg::MetadataPtr read(const std::string& location, const iceberg::TableMetadata* base) const {
    check(location);
    storage::Storage& storage = scope_.stores.storage();
    iceberg::MetadataPtr next = iceberg::read_metadata(storage, location);
    if (is_free_) return next;
    check(next->location);
    for (const auto& [key, value] : next->properties) {
      if (tables::is_path_property(key)) check(value);
    }
    std::set<std::string> seen;
    if (base != nullptr) {
      for (const iceberg::SnapshotPtr& snapshot : base->snapshots) seen.insert(snapshot->manifest_list);
      if (const iceberg::SnapshotPtr current = base->current_snapshot()) {
        for (const iceberg::Manifest& each : iceberg::read_manifest_list(storage, *base, *current)) {
          seen.insert(each.location);
        }
      }
    }
    tables::for_each_needed_file(storage, *next, seen, [&](const std::string& file) { check(file); });
    return next;
  }

 private:
  const tables::CatalogScope& scope_;
  std::vector<std::string> folders_;
  bool is_free_;
};

std::string pointer_of(const catalog::Table& table) {
  std::string location = text_setting(table.properties, catalog::kMetadataLocation);
  if (!location.empty() && !table.properties.contains(tables::kIcebergCatalogProperty)) return location;
  throw Error(
      ErrorCode::Unsupported,
      fmt::format("the Iceberg table `{}` needs the parameter metadata_location, and no iceberg.catalog", table.name));
}

/// The rights of the statement that would have made such a commit.
void authorize_commit(const tables::CatalogScope& scope, const catalog::Table& table,
                      const iceberg::TableMetadata& base, const iceberg::TableMetadata& next) {
  using tables::Right;
  std::size_t added = 0;
  for (const iceberg::SnapshotPtr& snapshot : next.snapshots) {
    if (base.find_snapshot(snapshot->id)) continue;
    ++added;
    scope.access.require(Right::Insert, table);
    if (text_setting(snapshot->summary, "operation") != "append") scope.access.require(Right::Delete, table);
  }
  const iceberg::SnapshotPtr current = next.current_snapshot();
  const iceberg::SnapshotPtr before = base.current_snapshot();
  const bool goes_on =
      !before || (current && std::ranges::count(next.ancestry(current->id), before->id, &iceberg::Snapshot::id) > 0);
  if (added == 0 || !goes_on || next.snapshots.size() != base.snapshots.size() + added ||
      next.schema().fields != base.schema().fields || next.spec().fields != base.spec().fields ||
      next.properties != base.properties || next.location != base.location ||
      next.format_version != base.format_version) {
    scope.access.require(Right::Alter, table);
  }
}

}  // namespace

catalog::Table checked_iceberg_table(const tables::CatalogScope& scope, catalog::Table wanted) {
  tables::refuse_detour(scope, wanted.location);
  const iceberg::MetadataPtr metadata = OwnFolders(scope, wanted.location, {}).read(pointer_of(wanted), nullptr);
  std::erase_if(wanted.properties, [](const auto& entry) { return tables::is_path_property(entry.first); });
  catalog::Table table = tables::defined_by(std::move(wanted), *metadata);
  // Nobody has chosen a default folder, so it must not lead to files that are someone else's.
  catalog::Table placed = table;
  placed.external = scope.access.is_admin();
  tables::OtherTables(scope, {}).check_placing(placed, table.location);
  return table;
}

void commit_for_client(const tables::CatalogScope& scope, const catalog::Table& stored, const catalog::Table& wanted,
                       std::string expected) {
  const std::string current = pointer_of(stored);
  const std::string file = pointer_of(wanted);
  if (expected.empty()) {
    expected = file == current ? current : text_setting(wanted.properties, tables::kPreviousMetadataLocation);
  }
  const Error modified(ErrorCode::ServerRefused, fmt::format("{} different", metastore::kTableModified));
  if (expected != current) throw Error(modified);

  iceberg::MetadataPtr base;
  iceberg::MetadataPtr next;
  if (file != current) {
    base = iceberg::read_metadata(scope.stores.storage(), current);
    next = OwnFolders(scope, stored.location, base->properties).read(file, base.get());
    if (!base->uuid.empty() && next->uuid != base->uuid) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("the new metadata of `{}` has another table's uuid", stored.name));
    }
    authorize_commit(scope, stored, *base, *next);
  }
  const auto is_about_dropping = [](const auto& entry) { return tables::is_about_dropping(entry.first); };
  const auto on_drop = [&](const catalog::Table& table) {
    Properties found;
    std::ranges::copy_if(table.properties, std::inserter(found, found.end()), is_about_dropping);
    return found;
  };
  const bool changes_drop = on_drop(wanted) != on_drop(stored);
  if (changes_drop) scope.access.require(tables::Right::Alter, stored);
  if (!next && !changes_drop) return;
  const auto edit = [&](catalog::Table table) {
    if (changes_drop) {
      std::erase_if(table.properties, is_about_dropping);
      table.properties.merge(on_drop(wanted));
    }
    return next ? tables::definition_after(std::move(table), base.get(), *next) : table;
  };
  if (!tables::swap_metadata(scope, stored, current, edit)) throw Error(modified);
}

}  // namespace dipper::session

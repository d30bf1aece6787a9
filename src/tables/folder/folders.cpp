#include "tables/folder/folders.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/utf8.h"
#include "lake/partition_name.h"
#include "settings/files.h"
#include "storage/path.h"
#include "tables/folder/file_tables.h"
#include "tables/iceberg/dropping.h"
#include "tables/policy/detours.h"

namespace dipper::tables {
namespace {

using catalog::Table;
using storage::child;
using Reach = lake::Snapshot::Reach;

std::string folder_name(const std::string& name) {
  return name.starts_with('.') ? "%2E" + lake::escape(name.substr(1)) : lake::escape(name);
}

bool has_pattern(std::string_view location) {
  return location.substr(storage::store_of(location).size()).find_first_of("*?[{") != std::string_view::npos;
}

}  // namespace

std::string database_folder(const CatalogScope& scope, const std::string& database) {
  const std::optional<catalog::Database> stored = scope.catalog.databases().find(database);
  const std::string chosen = scope.settings.get(settings::kMetastoreWarehouseDir);
  // As in Hive, the default database is the warehouse, whatever a metastore has noted.
  const bool is_default = database == catalog::kDefaultDatabase;
  if (stored && !stored->location.empty() && (!is_default || chosen.empty())) return stored->location;
  const std::string warehouse = chosen.empty()
                                    ? storage::locate_here((scope.context.instance.home() / "warehouse").string())
                                    : scope.stores.locate(chosen);
  return is_default ? warehouse : child(warehouse, folder_name(database) + ".db");
}

std::string default_folder(const CatalogScope& scope, const Table& table) {
  return storage::locate(child(database_folder(scope, table.database), folder_name(table.name)));
}

bool has_chosen_location(const CatalogScope& scope, const Table& table) {
  return !table.temporary && table.location != default_folder(scope, table);
}

std::optional<std::string> doubt_about(storage::Storage& storage, const std::string& location) {
  if (storage.find(location)) return std::nullopt;
  return fmt::format("the LOCATION {} does not exist{}", utf8::repair(location),
                     has_pattern(location) ? "; it must name one folder, and is not expanded as a pattern" : "");
}

void remark_on_location(const CatalogScope& scope, const std::string& location) {
  if (const std::optional<std::string> doubt = doubt_about(scope.stores.lake_at(location).storage(), location)) {
    scope.context.notice(*doubt);
  }
}

OtherTables::OtherTables(const CatalogScope& scope, const std::vector<Table>& except) : scope_(scope) {
  for (const Table& table : except) except_.emplace(&scope.stores.catalog_of(table), table.id);
}

std::optional<OtherTables::Other> OtherTables::find(const Search& search) const {
  for (catalog::Catalog* catalog : scope_.stores.catalogs()) {
    for (const catalog::TableLocation& place : search(catalog->tables())) {
      Other other{catalog, place};
      if (!except_.contains({catalog, place.table_id}) && other.is_still_there()) return other;
    }
  }
  return std::nullopt;
}

bool OtherTables::Other::is_still_there() const {
  if (place.is_partition) return true;
  const std::optional<Table> table = catalog->tables().find(place.database, place.table);
  return table && table->location == place.location;
}

void OtherTables::check_removal(const std::string& folder) const {
  if (storage::is_within(scope_.context.instance.home().native(), folder)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} holds Dipper's home folder", folder),
                Hint{"give the table a folder of its own"});
  }
  if (const auto inner = find([&](catalog::TableStore& tables) { return tables.locations(folder + "/"); })) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} holds the folder of the table `{}`", folder, inner->name()),
                Hint{"give each table a folder of its own, or drop that one first"});
  }
}

void OtherTables::check_placing(const Table& table, const std::string& folder) const {
  if (table.external) return;
  check_removal(folder);
  for (std::string outer = folder; outer != "/"; outer = storage::parent(outer)) {
    if (const auto other = find([&](catalog::TableStore& tables) { return tables.located_at(outer); })) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("the managed table `{}` cannot lie in {}, the folder of the table `{}`", table.name,
                              outer, other->name()),
                  Hint{"dropping it would delete that table's files: make it EXTERNAL, or give it another LOCATION"});
    }
  }
}

void check_folder(const CatalogScope& scope, const std::string& path) {
  refuse_detour(scope, path);
  const std::optional<storage::Entry> entry = scope.stores.lake_at(path).storage().find(path);
  if (!entry || entry->is_folder) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} is a file, not a folder", path),
              Hint{"name the folder that holds it, or copy it in with LOAD DATA LOCAL"});
}

bool is_vacant(const ReadScope& scope, const std::string& table_location, const std::string& folder) {
  return scope.snapshots.at(table_location)->list(std::array{folder}, Reach::Data)[0].files.empty();
}

void claim_folder(const ReadScope& scope, Transaction& transaction, const Table& table, bool must_be_vacant) {
  // Nobody has chosen such a folder, so it must not lead to files that are someone else's.
  const bool is_own = scope.context.checks_grants() && table.location == default_folder(scope, table);
  Table placed = table;
  placed.external = table.external && !is_own;
  OtherTables(scope, {}).check_placing(placed, table.location);
  if (is_own && table.location.ends_with(".db")) scope.access.require_admin("a name that ends in .db");
  must_be_vacant = must_be_vacant || (is_own && !scope.access.is_admin());
  if ((must_be_vacant || !table.external) && !is_vacant(scope, table.location, table.location)) {
    if (must_be_vacant) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("the folder {} already holds files", table.location),
                  Hint{"give the table another name or LOCATION"});
    }
    scope.context.notice(
        fmt::format("the files in {} now belong to `{}`, and DROP TABLE deletes them; an EXTERNAL table leaves them",
                    table.location, table.name));
  }
  if (!must_be_vacant && has_chosen_location(scope, table)) remark_on_location(scope, table.location);
  // A folder that is named like a pattern would get in the way of other programs, which expand the pattern.
  if (!table.external || !has_pattern(table.location)) {
    transaction.at(table.location).make_folder(table.location, table.location);
  }
  transaction.at(table.location).redefine(table.location);
}

void empty_folders(const ReadScope& scope, Transaction& transaction, const Table& table,
                   const std::vector<std::string>& folders) {
  const OtherTables others(scope, {table});
  for (const std::string& folder : folders) {
    others.check_removal(folder);
    transaction.discard(table, folder);
  }
  auto folder = folders.begin();
  for (const lake::Listing& listing : scope.snapshots.at(table.location)->list(folders, Reach::Data)) {
    for (const lake::File& file : listing.files) transaction.at(table.location).remove(table.location, *folder, file);
    ++folder;
  }
}

void remove_folders(const ReadScope& scope, Transaction& transaction, const Table& table,
                    const std::vector<std::string>& folders, const OtherTables& others) {
  for (const std::string& folder : folders) {
    others.check_removal(folder);
    transaction.discard(table, folder);
  }
  auto folder = folders.begin();
  for (const lake::Listing& listing : scope.snapshots.at(table.location)->list(folders, Reach::Everything)) {
    transaction.at(table.location).vacate(table.location, *folder++, listing);
  }
}

void drop_files(const WriteScope& scope, Transaction& transaction, const std::vector<Table>& tables) {
  std::ranges::for_each(tables, refuse_unmanageable);
  std::vector<Table> locked = tables;
  std::set<const Table*> iceberg_owners;
  for (const Table& table : tables) {
    if (!has(table, Capability::Snapshots) || !drops_folder(scope, table, tables)) continue;
    iceberg_owners.insert(&table);
    locked.push_back(folder_lock_of(table));
  }
  transaction.lock(locked);
  const OtherTables others(scope, tables);
  for (const Table& table : tables) {
    if (iceberg_owners.contains(&table)) {
      remove_folders(scope, transaction, hold_commits(scope, transaction, table), {table.location}, others);
    }
    if (!leaves_named_catalog(scope, table)) transaction.discard_table(table);
    if (!has(table, Capability::Folders) || table.location.empty()) continue;
    transaction.at(table.location).redefine(table.location);
    if (!owns_files(table) || scope.writes.keeps_files) continue;
    std::vector folders{table.location};
    for (const catalog::Partition& partition : partitions_of(scope.stores.catalog_of(table), table)) {
      if (!storage::is_within(folder_of(table, partition), table.location)) folders.push_back(partition.location);
    }
    remove_folders(scope, transaction, table, folders, others);
  }
}

void move_folder(const ReadScope& scope, Transaction& transaction, const Table& from_table, const std::string& from,
                 const Table& to_table, const std::string& to) {
  OtherTables(scope, {from_table}).check_removal(from);
  const std::vector<lake::Listing> listings =
      scope.snapshots.at(from_table.location)->list(std::array{from, to}, Reach::Everything);
  const bool keeps_names = has(to_table, Capability::Snapshots);
  if (!listings[1].files.empty() && !keeps_names) {
    throw Error(ErrorCode::AlreadyExists, fmt::format("the folder {} already holds files", to),
                Hint{"remove them, or choose another name"});
  }
  lake::Commit& commit = transaction.at(from_table.location);
  commit.make_folder(to_table.location, to);
  for (const std::string& inner : listings[0].folders) {
    commit.make_folder(to_table.location, child(to, storage::relative(inner, from)));
  }
  for (const lake::File& file : listings[0].files) {
    const std::string folder = child(to, storage::relative(storage::parent(file.path), from));
    const std::string_view name = storage::base_name(file.path);
    commit.take(to_table.location, folder,
                keeps_names || lake::is_hidden(name) ? std::string(name) : commit.new_name(extension_of(file.path)),
                file.path, lake::Commit::Source::Shared);
  }
  commit.vacate(from_table.location, from, listings[0]);
}

std::string extension_of(const std::string& path) {
  constexpr std::size_t kMaxBytes = 32;
  const std::string_view name = storage::base_name(path);
  return std::string(
      name.substr(std::min(name.find('.', name.size() - std::min(name.size(), kMaxBytes)), name.size())));
}

}  // namespace dipper::tables

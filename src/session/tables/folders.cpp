#include "session/tables/folders.h"

#include <fmt/format.h>

#include <algorithm>

#include "lake/partition_name.h"
#include "session/rights/detours.h"
#include "session/tables/file_tables.h"
#include "storage/path.h"

namespace dipper::session {
namespace {

using catalog::Table;
using storage::child;
using Reach = lake::Snapshot::Reach;

std::string folder_name(const std::string& name) {
  return name.starts_with('.') ? "%2E" + lake::escape(name.substr(1)) : lake::escape(name);
}

}  // namespace

std::string database_folder(State& state, const std::string& database) {
  const std::optional<catalog::Database> stored = state.catalog.find_database(database);
  const std::string chosen = state.settings.find("hive.metastore.warehouse.dir").value_or("");
  // As in Hive, the default database is the warehouse, whatever a metastore has noted.
  const bool is_default = database == catalog::kDefaultDatabase;
  if (stored && !stored->location.empty() && (!is_default || chosen.empty())) return stored->location;
  const std::string warehouse =
      chosen.empty() ? storage::locate_here((state.service.home() / "warehouse").string()) : state.depot.locate(chosen);
  return is_default ? warehouse : child(warehouse, folder_name(database) + ".db");
}

std::string default_folder(State& state, const Table& table) {
  return storage::locate(child(database_folder(state, table.database), folder_name(table.name)));
}

OtherTables::OtherTables(State& state, const std::vector<Table>& except) : home_(state.service.home()) {
  for (catalog::Catalog* catalog : state.catalogs()) {
    for (const catalog::Place& place : catalog->places()) {
      const auto is_it = [&](const Table& table) {
        return table.id == place.table_id && &state.catalog_of(table) == catalog;
      };
      if (std::ranges::none_of(except, is_it)) others_.emplace(place.location, Other{catalog, place});
    }
  }
}

bool OtherTables::Other::is_still_there() const {
  if (place.is_partition) return true;
  const std::optional<Table> table = catalog->find_table(place.database, place.table);
  return table && table->location == place.location;
}

void OtherTables::check_removal(const std::string& folder) const {
  if (storage::is_within(home_, folder)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} holds Dipper's home folder", folder),
                Hint{"give the table a folder of its own"});
  }
  for (auto inner = others_.lower_bound(folder + "/");
       inner != others_.end() && storage::is_within(inner->first, folder); ++inner) {
    if (!inner->second.is_still_there()) continue;
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("{} holds the folder of the table `{}`", folder, inner->second.name()),
                Hint{"give each table a folder of its own, or drop that one first"});
  }
}

void OtherTables::check_placing(const Table& table, const std::string& folder) const {
  if (table.external) return;
  check_removal(folder);
  for (std::string outer = folder; outer != "/"; outer = storage::parent(outer)) {
    for (auto [other, end] = others_.equal_range(outer); other != end; ++other) {
      if (!other->second.is_still_there()) continue;
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("the managed table `{}` cannot lie in {}, the folder of the table `{}`", table.name,
                              outer, other->second.name()),
                  Hint{"dropping it would delete that table's files: make it EXTERNAL, or give it another LOCATION"});
    }
  }
}

void check_folder(State& state, const std::string& path) {
  refuse_detour(state, path);
  const std::optional<storage::Entry> entry = state.lake_at(path).storage().find(path);
  if (!entry || entry->is_folder) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} is a file, not a folder", path),
              Hint{"name the folder that holds it, or copy it in with LOAD DATA LOCAL"});
}

bool is_vacant(State& state, const std::string& table_location, const std::string& folder) {
  return state.snapshot_at(table_location)->list(std::array{folder}, Reach::Data)[0].files.empty();
}

void claim_folder(State& state, Transaction& transaction, const Table& table, bool must_be_vacant) {
  // Nobody has chosen such a folder, so it must not lead to files that are someone else's.
  const bool is_own = state.access.checks_grants() && table.location == default_folder(state, table);
  Table placed = table;
  placed.external = table.external && !is_own;
  OtherTables(state, {}).check_placing(placed, table.location);
  if (is_own && table.location.ends_with(".db")) state.access.require_admin("a name that ends in .db");
  must_be_vacant = must_be_vacant || (is_own && !state.access.is_admin());
  if ((must_be_vacant || !table.external) && !is_vacant(state, table.location, table.location)) {
    if (must_be_vacant) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("the folder {} already holds files", table.location),
                  Hint{"give the table another name or LOCATION"});
    }
    state.notice(
        fmt::format("the files in {} now belong to `{}`, and DROP TABLE deletes them; an EXTERNAL table leaves them",
                    table.location, table.name));
  }
  transaction.at(table.location).make_folder(table.location, table.location);
  transaction.at(table.location).redefine(table.location);
}

void empty_folders(State& state, Transaction& transaction, const Table& table,
                   const std::vector<std::string>& folders) {
  const OtherTables others(state, {table});
  for (const std::string& folder : folders) {
    others.check_removal(folder);
    transaction.discard(table, folder);
  }
  auto folder = folders.begin();
  for (const lake::Listing& listing : state.snapshot_at(table.location)->list(folders, Reach::Data)) {
    for (const lake::File& file : listing.files) transaction.at(table.location).remove(table.location, *folder, file);
    ++folder;
  }
}

void remove_folders(State& state, Transaction& transaction, const Table& table, const std::vector<std::string>& folders,
                    const OtherTables& others) {
  for (const std::string& folder : folders) {
    others.check_removal(folder);
    transaction.discard(table, folder);
  }
  auto folder = folders.begin();
  for (const lake::Listing& listing : state.snapshot_at(table.location)->list(folders, Reach::Everything)) {
    transaction.at(table.location).vacate(table.location, *folder++, listing);
  }
}

void drop_files(State& state, Transaction& transaction, const std::vector<Table>& tables) {
  std::ranges::for_each(tables, refuse_unmanageable);
  transaction.lock(tables);
  const OtherTables others(state, tables);
  for (const Table& table : tables) {
    transaction.discard_table(table);
    if (table.kind != Table::Kind::Files || table.location.empty()) continue;
    transaction.at(table.location).redefine(table.location);
    if (!owns_files(table) || state.keeps_files) continue;
    std::vector folders{table.location};
    for (const catalog::Partition& partition : partitions_of(state.catalog_of(table), table)) {
      if (!storage::is_within(folder_of(table, partition), table.location)) folders.push_back(partition.location);
    }
    remove_folders(state, transaction, table, folders, others);
  }
}

void move_folder(State& state, Transaction& transaction, const Table& from_table, const std::string& from,
                 const Table& to_table, const std::string& to) {
  OtherTables(state, {from_table}).check_removal(from);
  const std::vector<lake::Listing> listings =
      state.snapshot_at(from_table.location)->list(std::array{from, to}, Reach::Everything);
  if (!listings[1].files.empty()) {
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
                lake::is_hidden(name) ? std::string(name) : commit.new_name(extension_of(file.path)), file.path,
                lake::Commit::Source::Shared);
  }
  commit.vacate(from_table.location, from, listings[0]);
}

std::string extension_of(const std::string& path) {
  constexpr std::size_t kMaxBytes = 32;
  const std::string_view name = storage::base_name(path);
  return std::string(
      name.substr(std::min(name.find('.', name.size() - std::min(name.size(), kMaxBytes)), name.size())));
}

}  // namespace dipper::session

#include "session/folders.h"

#include <fmt/format.h>

#include <algorithm>

#include "lake/partition_name.h"
#include "session/file_tables.h"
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
  if (stored && !stored->location.empty()) return stored->location;
  const std::string chosen = state.settings.find("hive.metastore.warehouse.dir").value_or("");
  const std::string warehouse =
      storage::locate(chosen.empty() ? (state.service.home() / "warehouse").string() : chosen);
  return database == catalog::kDefaultDatabase ? warehouse : child(warehouse, folder_name(database) + ".db");
}

std::string default_folder(State& state, const Table& table) {
  return storage::locate(child(database_folder(state, table.database), folder_name(table.name)));
}

OtherTables::OtherTables(State& state, const std::vector<Table>& except) : home_(state.service.home()) {
  for (catalog::Catalog* catalog : state.catalogs()) {
    for (catalog::Place& place : catalog->places()) {
      const auto is_it = [&](const Table& table) {
        return table.id == place.table_id && &state.catalog_of(table) == catalog;
      };
      if (std::ranges::none_of(except, is_it)) names_.emplace(std::move(place.location), std::move(place.table_name));
    }
  }
}

void OtherTables::check_removal(const std::string& folder) const {
  if (storage::is_within(home_, folder)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} holds Dipper's home folder", folder),
                Hint{"give the table a folder of its own"});
  }
  const auto inner = names_.lower_bound(folder + "/");
  if (inner == names_.end() || !storage::is_within(inner->first, folder)) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} holds the folder of the table `{}`", folder, inner->second),
              Hint{"give each table a folder of its own, or drop that one first"});
}

void OtherTables::check_placing(const Table& table, const std::string& folder) const {
  if (table.external) return;
  check_removal(folder);
  for (std::string outer = folder; outer != "/"; outer = storage::parent(outer)) {
    const auto other = names_.find(outer);
    if (other == names_.end()) continue;
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the managed table `{}` cannot lie in {}, the folder of the table `{}`", table.name, outer,
                            other->second),
                Hint{"dropping it would delete that table's files: make it EXTERNAL, or give it another LOCATION"});
  }
}

void check_folder(State& state, const std::string& path) {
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
  const bool is_own = state.access.is_checked() && table.location == default_folder(state, table);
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
  for (const std::string& folder : folders) others.check_removal(folder);
  auto folder = folders.begin();
  for (const lake::Listing& listing : state.snapshot_at(table.location)->list(folders, Reach::Data)) {
    for (const lake::File& file : listing.files) transaction.at(table.location).remove(table.location, *folder, file);
    ++folder;
  }
}

void remove_folders(State& state, Transaction& transaction, const Table& table, const std::vector<std::string>& folders,
                    const OtherTables& others) {
  for (const std::string& folder : folders) others.check_removal(folder);
  auto folder = folders.begin();
  for (const lake::Listing& listing : state.snapshot_at(table.location)->list(folders, Reach::Everything)) {
    transaction.at(table.location).vacate(table.location, *folder++, listing);
  }
}

void drop_files(State& state, Transaction& transaction, const std::vector<Table>& tables) {
  transaction.lock(tables);
  const OtherTables others(state, tables);
  for (const Table& table : tables) {
    if (table.kind != Table::Kind::Files) continue;
    transaction.at(table.location).redefine(table.location);
    if (!owns_files(table)) continue;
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
    const std::string staged = lake::is_hidden(name) ? commit.stage_hidden(to_table.location, folder, name)
                                                     : commit.stage(to_table.location, folder, extension_of(file.path));
    state.lake_at(from_table.location).storage().copy(file.path, staged, /*may_share=*/true);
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

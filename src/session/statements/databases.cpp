// Makes, drops and chooses databases.
#include <fmt/format.h>

#include <algorithm>

#include "session/statements/grants.h"
#include "session/statements/statements.h"
#include "session/tables/folders.h"
#include "session/tables/stored_index.h"
#include "storage/path.h"

namespace dipper::session {
namespace {

/// Also those that a temporary table hides.
std::vector<catalog::Table> all_tables(State& state, const std::string& database) {
  std::vector<catalog::Table> tables = state.catalog.tables(database);
  std::ranges::copy_if(state.tables_in(database), std::back_inserter(tables), &catalog::Table::temporary);
  return tables;
}

}  // namespace

Result run(State& state, const hiveql::CreateDatabase& create) {
  state.transact([&] {
    if (!state.catalog.find_database(create.name)) {
      std::string location = create.location.empty() ? "" : state.depot.locate(create.location);
      // A metastore fixes a database's folder now, and would take its own warehouse.
      if (location.empty() && state.depot.has_metastore() &&
          !state.settings.word("hive.metastore.warehouse.dir").empty()) {
        location = database_folder(state, create.name);
      }
      state.catalog.add_database({create.name, create.comment, create.properties, location});
      return give_to_maker(state, catalog::database_object(create.name));
    }
    if (!create.if_not_exists) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("the database `{}` already exists", create.name),
                  Hint{"write IF NOT EXISTS"});
    }
  });
  return {};
}

Result run(State& state, const hiveql::DropDatabase& drop) {
  if (drop.name == catalog::kDefaultDatabase) {
    throw Error(ErrorCode::InvalidArgument, "the default database cannot be dropped");
  }
  if (drop.if_exists && !state.catalog.find_database(drop.name)) return {};
  state.require_database(drop.name);
  const std::vector<catalog::Table> tables = all_tables(state, drop.name);
  if (!drop.cascade &&
      (!tables.empty() || std::ranges::count(state.catalog.pipes(), drop.name, &catalog::Pipe::database) > 0 ||
       std::ranges::count(state.catalog.functions(), drop.name, &catalog::Function::database) > 0)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the database `{}` is not empty", drop.name),
                Hint{"add CASCADE to drop its tables, pipes and functions too"});
  }
  Transaction transaction(state);
  transaction.use_trash("DROP");
  drop_files(state, transaction, tables);
  transaction.commit([&] {
    if (!std::ranges::equal(tables, all_tables(state, drop.name), {}, &catalog::Table::id, &catalog::Table::id)) {
      throw Error(ErrorCode::Conflict, fmt::format("another statement changed the database `{}`", drop.name));
    }
    for (catalog::Catalog* catalog : state.catalogs()) catalog->remove_database(drop.name);
  });
  remove_dropped_indexes(state);
  return {};
}

Result run(State& state, const hiveql::DescribeDatabase& describe) {
  state.require_database(describe.name);
  const catalog::Database database = state.catalog.find_database(describe.name).value_or(catalog::Database());
  return text_result({"db_name", "comment", "location"},
                     {{database.name, database.comment, storage::uri(database_folder(state, database.name))}});
}

Result run(State& state, const hiveql::Use& use) {
  if (use.database != Topics::kDatabase || !state.topics.are_reachable()) state.require_database(use.database);
  state.workspace->change([&](Preferences& kept) { kept.database = use.database; });
  return {};
}

}  // namespace dipper::session

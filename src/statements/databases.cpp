// Makes, drops and chooses databases.
#include <fmt/format.h>

#include <algorithm>

#include "execution/rest_namespaces.h"
#include "settings/files.h"
#include "statements/statements.h"
#include "storage/path.h"
#include "tables/folder/folders.h"
#include "tables/iceberg/dropping.h"
#include "tables/policy/grants.h"
#include "tables/topic/indexes.h"

namespace dipper::statements {
namespace {

/// Also those that a temporary table hides.
std::vector<catalog::Table> all_tables(const CatalogScope& scope, const std::string& database) {
  std::vector<catalog::Table> tables = scope.catalog.tables().list(database);
  std::ranges::copy_if(scope.names.tables_in(database), std::back_inserter(tables), &catalog::Table::temporary);
  return tables;
}

bool is_namespace(const CatalogScope& scope, const std::string& database) {
  return execution::rest_namespace(scope.stores.rest_catalogs(), database).catalog != nullptr;
}

}  // namespace

Result run(const CatalogScope& scope, const hiveql::CreateDatabase& create) {
  scope.stores.transact([&] {
    if (!scope.catalog.databases().find(create.name)) {
      std::string location = create.location.empty() ? "" : scope.stores.locate(create.location);
      // A metastore fixes a database's folder now, and would take its own warehouse.
      if (location.empty() && scope.stores.has_metastore() && !is_namespace(scope, create.name) &&
          !scope.settings.get(settings::kMetastoreWarehouseDir).empty()) {
        location = database_folder(scope, create.name);
      }
      scope.catalog.databases().add({create.name, create.comment, create.properties, location});
      return give_to_maker(scope, catalog::database_object(create.name));
    }
    if (!create.if_not_exists) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("the database `{}` already exists", create.name),
                  Hint{"write IF NOT EXISTS"});
    }
  });
  return {};
}

Result run(const WriteScope& scope, const hiveql::DropDatabase& drop) {
  if (drop.name == catalog::kDefaultDatabase) {
    throw Error(ErrorCode::InvalidArgument, "the default database cannot be dropped");
  }
  if (drop.if_exists && !scope.catalog.databases().find(drop.name)) return {};
  scope.names.require_database(drop.name);
  std::vector<catalog::Table> tables = all_tables(scope, drop.name);
  if (!drop.cascade &&
      (!tables.empty() || std::ranges::count(scope.catalog.pipes().list(), drop.name, &catalog::Pipe::database) > 0 ||
       std::ranges::count(scope.catalog.functions().list(), drop.name, &catalog::Function::database) > 0)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the database `{}` is not empty", drop.name),
                Hint{"add CASCADE to drop its tables, pipes and functions too"});
  }
  if (std::ranges::any_of(tables, [&](const auto& table) { return leaves_named_catalog(scope, table); })) {
    for (const catalog::Table& table : tables) drop_from_named_catalog(scope, table, /*purges=*/false);
    tables = all_tables(scope, drop.name);
  }
  tables::Transaction transaction(scope);
  transaction.use_trash("DROP");
  drop_files(scope, transaction, tables);
  transaction.commit([&] {
    if (!std::ranges::equal(tables, all_tables(scope, drop.name), {}, &catalog::Table::id, &catalog::Table::id)) {
      throw Error(ErrorCode::Conflict, fmt::format("another statement changed the database `{}`", drop.name));
    }
    for (catalog::Catalog* catalog : scope.stores.catalogs()) catalog->databases().remove(drop.name);
  });
  remove_dropped_indexes(scope);
  return {};
}

Result run(const CatalogScope& scope, const hiveql::DescribeDatabase& describe) {
  scope.names.require_database(describe.name);
  const catalog::Database database = scope.catalog.databases().find(describe.name).value_or(catalog::Database());
  const std::string folder =
      is_namespace(scope, database.name) ? database.location : database_folder(scope, database.name);
  return execution::text_result({"db_name", "comment", "location"},
                                {{database.name, database.comment, storage::uri(folder)}});
}

Result run(const CatalogScope& scope, const hiveql::Use& use) {
  // Drivers name the default database when they connect. It always exists, so a metastore need not answer.
  const bool is_known = use.database == catalog::kDefaultDatabase ||
                        (use.database == tables::Topics::kDatabase && scope.topics.are_reachable());
  if (!is_known) {
    scope.names.require_database(use.database);
  }
  scope.context.session->change([&](execution::SessionConfig& kept) { kept.database = use.database; });
  return {};
}

}  // namespace dipper::statements

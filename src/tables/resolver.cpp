#include "tables/resolver.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "iceberg/rest/catalogs.h"
#include "iceberg/rest/options.h"
#include "tables/kind.h"
#include "tables/policy/grants.h"

namespace dipper::tables {

using catalog::Table;

namespace {

/// What a name's dots may have been meant for, if its database does not exist. May be empty.
std::string advice_on_dots(const hiveql::TableName& name) {
  constexpr auto kFileSuffixes =
      std::to_array<std::string_view>({"avro", "csv", "gz", "json", "jsonl", "orc", "parquet", "tsv", "txt"});
  if (!name.database.empty() && std::ranges::count(kFileSuffixes, name.name) > 0) {
    return fmt::format("a file's path takes quotes, as in '{}.{}'", name.database, name.name);
  }
  return "";
}

}  // namespace

catalog::TableStore* Resolver::temporary_tables() {
  const std::vector<catalog::Catalog*> catalogs = scope_.stores.catalogs();
  return catalogs.size() > 1 ? &catalogs.back()->tables() : nullptr;
}

void Resolver::require_database(const std::string& name) {
  if (scope_.catalog.databases().find(name)) return;
  if (name == Topics::kDatabase) {
    throw scope_.topics.are_reachable()
        ? Error(ErrorCode::Unsupported, "the database `kafka` holds the cluster's topics, which can only be read",
                Hint{"define a table in another database; SHOW CREATE TABLE prints a topic's"})
        : Error(ErrorCode::UnknownName, "there is no database `kafka`",
                Hint{"with -b HOST:PORT it holds that cluster's topics"});
  }
  std::string advice = "SHOW DATABASES lists them";
  if (const std::size_t dot = name.find('.');
      dot != std::string::npos && scope_.stores.rest_catalogs().find(name.substr(0, dot)) == nullptr) {
    advice += "; a topic's name with dots takes backticks, and DESCRIBE takes a column after a space";
    advice += fmt::format("; for a REST catalog, set {}{}.type to rest, and its uri", iceberg::rest::kSettingPrefix,
                          name.substr(0, dot));
  }
  throw Error(ErrorCode::UnknownName, fmt::format("there is no database `{}`", name),
              suggest(name, database_names(), advice));
}

QualifiedName Resolver::key_of(const hiveql::TableName& name) const {
  return {name.database.empty() ? scope_.context.database : name.database, name.name};
}

std::optional<Table> Resolver::find_table(const hiveql::TableName& name) {
  const QualifiedName key = key_of(name);
  std::optional<Table> table =
      temporary_tables() != nullptr ? temporary_tables()->find(key.first, key.second) : std::nullopt;
  if (table) table->temporary = true;
  if (!table) table = scope_.catalog.tables().find(key.first, key.second);
  const auto pinned = pins_.find(key);
  if (table && pinned != pins_.end() && pinned->second != std::pair(table->temporary, table->id)) {
    throw changed_meanwhile(*table);
  }
  return table;
}

std::optional<Table> Resolver::pin(const hiveql::TableName& name) {
  std::optional<Table> table = find_table(name);
  pins_.try_emplace(key_of(name), table && table->temporary, table ? table->id : 0);
  return table;
}

std::int64_t Resolver::put_table(const Table& table) {
  const std::int64_t id = scope_.stores.catalog_of(table).tables().put(table);
  if (table.id != 0) return id;
  if (!table.temporary) give_to_maker(scope_, catalog::table_object(id));
  const auto pinned = pins_.find({table.database, table.name});
  if (pinned != pins_.end() && pinned->second.second == 0) pinned->second = {table.temporary, id};
  return id;
}

Table Resolver::require_table(const hiveql::TableName& name) {
  if (std::optional<Table> table = find_table(name)) return std::move(*table);
  throw no_such_table(name);
}

Error Resolver::no_such_table(const hiveql::TableName& name) {
  const std::string in_database = key_of(name).first;
  if (const std::string advice = advice_on_dots(name);
      !advice.empty() && !scope_.catalog.databases().find(in_database)) {
    return {ErrorCode::UnknownName, fmt::format("there is no database `{}`", in_database), Hint{advice}, name.position};
  }
  require_database(in_database);
  return {ErrorCode::UnknownTable, fmt::format("there is no table `{}` in the database `{}`", name.name, in_database),
          suggest(name.name, table_names(in_database),
                  scope_.topics.are_reachable()
                      ? "SHOW TABLES lists them; for this a topic needs a table, whose DDL SHOW CREATE TABLE prints"
                      : "SHOW TABLES lists them"),
          name.position};
}

Table Resolver::require_readable(const hiveql::TableName& name, bool is_for_definer) {
  // A reader's temporary table must not take the place of one that a view or a policy names.
  const auto [in_database, own] = key_of(name);
  std::optional<Table> stored = is_for_definer ? scope_.catalog.tables().find(in_database, own) : find_table(name);
  if (stored) return std::move(*stored);
  if (in_database == kAuditDatabase && own == kAuditTable) {
    if (!is_for_definer && !scope_.access.is_admin()) scope_.access.require_admin("the audit trail");
    return audit_table(scope_);
  }
  const std::optional<std::string> topic = scope_.topics.meant_by(name);
  if (!topic) throw no_such_table(name);
  if (!is_for_definer && !scope_.topics.may_see(*topic)) {
    if (in_database != Topics::kDatabase) throw no_such_table(name);
    scope_.access.deny("SELECT", in_database + "/" + *topic);
  }
  if (!is_for_definer) scope_.policies.require_unmasked_topic(*topic);
  if (std::optional<Table> table = scope_.topics.table(*topic)) return std::move(*table);
  std::vector<std::string> names = table_names(in_database);
  std::ranges::move(scope_.topics.names(), std::back_inserter(names));
  throw Error(ErrorCode::UnknownTable, fmt::format("there is no table or topic `{}`", *topic),
              suggest(*topic, names, "SHOW TABLES and SHOW TOPICS list them"), name.position);
}

std::vector<std::string> Resolver::database_names() {
  std::vector<std::string> names = scope_.catalog.databases().names();
  std::erase_if(names,
                [&](const std::string& name) { return !scope_.access.allows(Right::See, security::Object{name}); });
  return names;
}

std::vector<std::string> Resolver::table_names(const std::string& in_database) {
  std::vector<std::string> names;
  for (const Table& table : tables_in(in_database)) names.push_back(table.name);
  return names;
}

std::vector<Table> Resolver::tables_in(const std::string& name) {
  std::vector<Table> tables = scope_.catalog.tables().list(name);
  std::erase_if(tables, [&](const Table& table) { return !scope_.access.allows(Right::See, table); });
  for (Table& temporary : temporary_tables() != nullptr ? temporary_tables()->list(name) : std::vector<Table>()) {
    std::erase_if(tables, [&](const Table& table) { return table.name == temporary.name; });
    tables.emplace_back(std::move(temporary)).temporary = true;
  }
  std::ranges::sort(tables, {}, &Table::name);
  return tables;
}

QualifiedName split_name(const std::string& name, const std::string& otherwise) {
  const std::size_t dot = name.find('.');
  return {dot == std::string::npos ? otherwise : name.substr(0, dot), name.substr(dot + 1)};
}

std::optional<catalog::Function> Resolver::find_function(const std::string& name, const std::string& in_database) {
  if (const auto temporary = scope_.context.temporary_functions.find(name);
      temporary != scope_.context.temporary_functions.end()) {
    return temporary->second;
  }
  const QualifiedName key = split_name(name, in_database);
  return scope_.catalog.functions().find(key.first, key.second);
}

std::vector<std::string> Resolver::function_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : scope_.context.temporary_functions) names.push_back(name);
  for (const auto& [name, function] : scope_.context.host_functions) names.push_back(name);
  for (const catalog::Function& function : scope_.catalog.functions().list()) {
    names.push_back(function.database == scope_.context.database ? function.name
                                                                 : function.database + "." + function.name);
  }
  return names;
}

}  // namespace dipper::tables

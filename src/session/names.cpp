// Where a name becomes a database, a table or a function.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/parser.h"
#include "session/statements/grants.h"
#include "session/statements/statements.h"
#include "session/tables/file_tables.h"
#include "session/tables/stored_index.h"

namespace dipper::session {

using catalog::Table;

void State::require_database(const std::string& name) {
  if (catalog.find_database(name)) return;
  if (name == Topics::kDatabase) {
    throw topics.are_reachable()
        ? Error(ErrorCode::Unsupported, "the database `kafka` holds the cluster's topics, which can only be read",
                Hint{"define a table in another database; SHOW CREATE TABLE prints a topic's"})
        : Error(ErrorCode::UnknownName, "there is no database `kafka`",
                Hint{"with -b HOST:PORT it holds that cluster's topics"});
  }
  throw Error(ErrorCode::UnknownName, fmt::format("there is no database `{}`", name),
              suggest(name, database_names(), "SHOW DATABASES lists them"));
}

State::TableKey State::key_of(const hiveql::TableName& name) const {
  return {name.database.empty() ? database : name.database, name.name};
}

std::optional<Table> State::find_table(const hiveql::TableName& name) {
  const TableKey key = key_of(name);
  std::optional<Table> table =
      scratch_ != nullptr ? scratch_->catalog().find_table(key.first, key.second) : std::nullopt;
  if (table) table->temporary = true;
  if (!table) table = catalog.find_table(key.first, key.second);
  const auto pinned = pins_.find(key);
  if (table && pinned != pins_.end() && pinned->second != std::pair(table->temporary, table->id)) {
    throw changed_meanwhile(*table);
  }
  return table;
}

std::optional<Table> State::pin(const hiveql::TableName& name) {
  std::optional<Table> table = find_table(name);
  pins_.try_emplace(key_of(name), table && table->temporary, table ? table->id : 0);
  return table;
}

std::int64_t State::put_table(const Table& table) {
  const std::int64_t id = catalog_of(table).put_table(table);
  if (table.id != 0) return id;
  if (!table.temporary) give_to_maker(*this, catalog::table_object(id));
  const auto pinned = pins_.find({table.database, table.name});
  if (pinned != pins_.end() && pinned->second.second == 0) pinned->second = {table.temporary, id};
  return id;
}

Table State::require_table(const hiveql::TableName& name) {
  if (std::optional<Table> table = find_table(name)) return std::move(*table);
  throw no_such_table(name);
}

Error State::no_such_table(const hiveql::TableName& name) {
  const std::string in_database = key_of(name).first;
  require_database(in_database);
  return {ErrorCode::UnknownTable, fmt::format("there is no table `{}` in the database `{}`", name.name, in_database),
          suggest(name.name, table_names(in_database),
                  topics.are_reachable()
                      ? "SHOW TABLES lists them; for this a topic needs a table, whose DDL SHOW CREATE TABLE prints"
                      : "SHOW TABLES lists them"),
          name.position};
}

Table State::require_readable(const hiveql::TableName& name, bool is_for_definer) {
  // A reader's temporary table must not take the place of one that a view or a policy names.
  const auto [in_database, own] = key_of(name);
  std::optional<Table> stored = is_for_definer ? catalog.find_table(in_database, own) : find_table(name);
  if (stored) return std::move(*stored);
  if (in_database == kAuditDatabase && own == kAuditTable) {
    if (!is_for_definer && !access.is_admin()) access.require_admin("the audit trail");
    return audit_table(*this);
  }
  const std::optional<std::string> topic = topics.meant_by(name);
  if (!topic) throw no_such_table(name);
  if (!is_for_definer && !topics.may_see(*topic)) {
    if (in_database != Topics::kDatabase) throw no_such_table(name);
    access.deny("SELECT", in_database + "/" + *topic);
  }
  if (!is_for_definer) access.require_unmasked_topic(*topic);
  if (std::optional<Table> table = topics.table(*topic)) return std::move(*table);
  std::vector<std::string> names = table_names(in_database);
  std::ranges::move(topics.names(), std::back_inserter(names));
  throw Error(ErrorCode::UnknownTable, fmt::format("there is no table or topic `{}`", *topic),
              suggest(*topic, names, "SHOW TABLES and SHOW TOPICS list them"), name.position);
}

std::vector<std::string> State::database_names() {
  std::vector<std::string> names = catalog.database_names();
  std::erase_if(names, [&](const std::string& name) { return !access.allows(Right::See, security::Object{name}); });
  return names;
}

std::vector<std::string> State::table_names(const std::string& in_database) {
  std::vector<std::string> names;
  for (const Table& table : tables_in(in_database)) names.push_back(table.name);
  return names;
}

std::vector<Table> State::tables_in(const std::string& name) {
  std::vector<Table> tables = catalog.tables(name);
  std::erase_if(tables, [&](const Table& table) { return !access.allows(Right::See, table); });
  for (Table& temporary : scratch_ != nullptr ? scratch_->catalog().tables(name) : std::vector<Table>()) {
    std::erase_if(tables, [&](const Table& table) { return table.name == temporary.name; });
    tables.emplace_back(std::move(temporary)).temporary = true;
  }
  std::ranges::sort(tables, {}, &Table::name);
  return tables;
}

engine::TableMeaning State::table(const hiveql::TableName& name, const std::string& in_database,
                                  engine::Definer* definer) {
  const Table table = require_readable({name.database.empty() ? in_database : name.database, name.name, name.position},
                                       definer != nullptr);
  if (table.kind == Table::Kind::Topic) {
    // Compiling it may ask a registry with the server's login.
    if (definer == nullptr && !access.allows(Right::See, table)) access.require(Right::Select, table);
    const std::shared_ptr<const scan::Table> topic = compile(table);
    const std::shared_ptr<const engine::TablePolicy> policy = access.policy(table, topic->columns(), definer);
    return engine::TopicTable{topic, nullptr, indexes_for_queries(*this, table, *topic), policy};
  }
  if (!table.unreadable.empty()) {
    if (definer == nullptr) access.require(Right::See, table);
    refuse_unreadable(table, name.position);
  }
  if (table.kind == Table::Kind::Files && !snapshots_.contains(&lake_at(table.location))) {
    // The definition must be no older than the snapshot.
    snapshot_at(table.location);
    return this->table(name, in_database, definer);
  }
  const bool is_at_server = service.access_control() != nullptr;
  const auto policy = is_at_server ? access.policy(table, all_fields(*this, table), definer) : nullptr;
  if (table.kind == Table::Kind::Files) return engine::FileTable{rows_of(table), table.temporary, policy};
  engine::View view{.query = hiveql::parse_query(table.query), .database = table.query_database, .policy = policy};
  if (is_at_server) {
    view.definer = std::make_shared<engine::Definer>(table.definer, table.checked_tables);
    if (definer != nullptr && definer->viewer) {
      view.definer->viewer = definer->viewer;
      view.definer->role = definer->role;
    }
  }
  for (const catalog::Column& column : table.columns) {
    view.columns.emplace_back(column.name,
                              table.query_columns.empty() ? "" : table.query_columns.at(view.columns.size()));
  }
  return view;
}

State::TableKey State::split_name(const std::string& name, const std::string& otherwise) {
  const std::size_t dot = name.find('.');
  return {dot == std::string::npos ? otherwise : name.substr(0, dot), name.substr(dot + 1)};
}

std::optional<catalog::Function> State::find_function(const std::string& name, const std::string& in_database) {
  if (const auto temporary = temporary_functions.find(name); temporary != temporary_functions.end()) {
    return temporary->second;
  }
  const TableKey key = split_name(name, in_database);
  return catalog.find_function(key.first, key.second);
}

std::optional<engine::UserFunction> State::function(const std::string& name, const std::string& in_database) {
  if (const auto host = host_functions.find(name); host != host_functions.end()) return host->second;
  const std::optional<catalog::Function> stored = find_function(name, in_database);
  if (!stored) return std::nullopt;
  if (stored->body.empty()) return engine::NativeFunction{stored->library, stored->symbol};
  return engine::Macro{fields_of(stored->parameters), hiveql::parse_expression(stored->body), stored->database};
}

std::vector<std::string> State::function_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : temporary_functions) names.push_back(name);
  for (const auto& [name, function] : host_functions) names.push_back(name);
  for (const catalog::Function& function : catalog.functions()) {
    names.push_back(function.database == database ? function.name : function.database + "." + function.name);
  }
  return names;
}

}  // namespace dipper::session

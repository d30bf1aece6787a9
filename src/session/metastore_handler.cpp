#include "session/metastore_handler.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "lake/partition_name.h"
#include "metastore/definitions.h"
#include "session/dispatch.h"
#include "session/metastore_iceberg.h"
#include "statements/name_pattern.h"
#include "statements/statements.h"
#include "storage/path.h"
#include "tables/definitions.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/formats.h"
#include "tables/folder/partition_clause.h"
#include "tables/iceberg/stored_catalog.h"

namespace dipper::session {
namespace {

using catalog::Partition;
using catalog::Table;
using hiveql::AlterPartitions;
using hiveql::AlterTable;

bool is_secret(const Properties::value_type& entry) {
  return printable_value(entry.first, entry.second) != entry.second;
}

Properties without_secrets(Properties properties) {
  std::erase_if(properties, is_secret);
  return properties;
}

Properties with_secrets_of(const Properties& stored, Properties wanted) {
  std::ranges::copy_if(stored, std::inserter(wanted, wanted.end()), is_secret);
  return wanted;
}

Properties without_statistics(Properties properties) {
  metastore::erase_statistics(properties);
  return properties;
}

hiveql::TableName full_name(const Table& table) { return {table.database, table.name}; }

hiveql::PartitionSpec spec_of(const Table& table, const PartitionHandler::Values& values) {
  if (values.size() != table.partition_keys.size() || values.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("a partition of `{}` has {} values for {} keys", table.name,
                                                        values.size(), table.partition_keys.size()));
  }
  hiveql::PartitionSpec spec;
  for (const std::string& value : values) {
    spec.push_back(
        {table.partition_keys[spec.size()].name, "=", hiveql::Box(hiveql::Expr{hiveql::Literal{Kind::String, value}})});
  }
  return spec;
}

/// Spark overwrites a table by dropping it and making it again.
void refuse_shedding_masks(catalog::Catalog& catalog, const Table& table) {
  if (catalog.masks().list(table.id).empty()) return;
  throw Error(
      ErrorCode::Denied,
      fmt::format("`{}` has masks or a row filter, which it would lose if it were dropped and made again", table.name),
      Hint{"replace its rows with INSERT OVERWRITE or insertInto, or drop it with Dipper's own DROP TABLE"});
}

/// A statement takes only names that its grammar has checked.
void check_name(const std::string& name) {
  if (!name.empty() && name.find_first_of(std::string_view("./\0", 3)) == std::string::npos) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be a name", excerpt(name)));
}

}  // namespace

std::vector<std::string> MetastoreHandler::database_names(const std::string& pattern) {
  std::vector<std::string> names = state_.names.database_names();
  statements::keep_matching(names, pattern);
  return names;
}

catalog::Database MetastoreHandler::database(const std::string& name) {
  state_.names.require_database(name);
  state_.access.require(tables::Right::See, security::Object{name});
  const catalog::Database stored = state_.stores.catalog().databases().find(name).value_or(catalog::Database{name});
  return {name, stored.comment, without_secrets(stored.properties), database_folder(state_.scope, name)};
}

void MetastoreHandler::create_database(const catalog::Database& database) {
  check_name(database.name);
  const bool is_usual = database.location.empty() || database.location == database_folder(state_.scope, database.name);
  run_statement(state_, hiveql::CreateDatabase{database.name, false, database.comment,
                                               is_usual ? "" : storage::uri(database.location), database.properties});
}

void MetastoreHandler::alter_database(const std::string& name, const catalog::Database& wanted) {
  state_.stores.transact([&] {
    const catalog::Database shown = database(name);
    state_.access.require(tables::Right::Alter, security::Object{name});
    if (wanted.name != name || (!wanted.location.empty() && wanted.location != shown.location)) {
      throw Error(ErrorCode::Unsupported, "a database keeps its name and its location");
    }
    const catalog::Database stored = state_.stores.catalog().databases().find(name).value_or(shown);
    state_.stores.catalog().databases().update(
        {name, wanted.comment, with_secrets_of(stored.properties, wanted.properties), stored.location});
  });
}

void MetastoreHandler::drop_database(const std::string& name, bool cascade, Files files) {
  for (const Table& table : cascade ? state_.names.tables_in(name) : std::vector<Table>()) {
    refuse_shedding_masks(state_.stores.catalog(), table);
  }
  state_.writes.keeps_files = files == Files::Kept;
  run_statement(state_, hiveql::DropDatabase{.name = name, .cascade = cascade});
}

std::vector<Table> MetastoreHandler::table_names(const std::string& database, const std::string& pattern) {
  std::vector<Table> listed;
  for (const Table& table : state_.names.tables_in(database)) {
    if (statements::matches(table.name, pattern)) {
      listed.push_back({.name = table.name, .kind = table.kind, .external = table.external});
      if (const auto type = find_property(table.properties, "table_type")) {
        listed.back().properties["table_type"] = *type;
      }
    }
  }
  return listed;
}

Table MetastoreHandler::table(const hiveql::TableName& name) {
  std::optional<Table> table = state_.names.pin(name);
  if (!table) throw Error(ErrorCode::UnknownTable, fmt::format("there is no table `{}.{}`", name.database, name.name));
  state_.access.require(tables::Right::Select, *table);
  if (state_.policies.is_restricted(*table)) {
    state_.access.deny("UNMASKED SELECT", tables::object_of(*table).path(),
                       "a metastore's client reads the files itself, past the table's masks and row filter");
  }
  table->properties = without_secrets(table->properties);
  table->serde_properties = without_secrets(table->serde_properties);
  return std::move(*table);
}

std::vector<Table> MetastoreHandler::tables(const std::string& database, const std::vector<std::string>& names) {
  std::vector<Table> found;
  for (const std::string& name : names) {
    const std::optional<Table> stored = state_.names.pin({database, lower(name)});
    if (stored && state_.access.allows(tables::Right::Select, *stored) && !state_.policies.is_restricted(*stored)) {
      found.push_back(table(full_name(*stored)));
    }
  }
  return found;
}

void MetastoreHandler::create_table(Table table) {
  check_name(table.name);
  const bool is_iceberg = tables::has(table, tables::Capability::Snapshots);
  const bool has_files = is_iceberg || tables::has(table, tables::Capability::Folders);
  state_.names.require_database(table.database);
  const std::string usual = has_files ? default_folder(state_.scope, table) : "";
  if (table.location.empty()) table.location = usual;
  const hiveql::CreateTable create{.table = full_name(table),
                                   .storage_handler = std::string(tables::kind_of(table).storage_handler),
                                   .location = table.location == usual ? "" : table.location};
  statements::authorize(state_.scope, create);
  if (tables::has(table, tables::Capability::Query)) table.definer = state_.context.owner();
  if (is_iceberg && !state_.names.find_table(create.table)) {
    table = checked_iceberg_table(state_.scope, std::move(table));
  }
  statements::create_table(state_.scope, create, std::move(table));
}

void MetastoreHandler::alter_table(const hiveql::TableName& name, const Table& wanted,
                                   const std::string& expected_metadata) {
  const Table before = table(name);
  const bool is_iceberg = wanted.kind == before.kind && tables::has(before, tables::Capability::Snapshots);
  if (is_iceberg && full_name(wanted) == name) {
    return commit_for_client(state_.scope, before, wanted, expected_metadata);
  }
  if (wanted.kind != before.kind || wanted.serde != before.serde || wanted.input_format != before.input_format ||
      !std::ranges::equal(wanted.partition_keys, before.partition_keys, {}, &catalog::Column::name,
                          &catalog::Column::name)) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("`{}` keeps its kind, its format and its partition keys", before.name));
  }
  // Each step is a statement of its own, so those that can be refused for what they ask come first.
  if (!is_iceberg && !tables::has(before, tables::Capability::Query) && wanted.columns != before.columns) {
    run_statement(state_,
                  AlterTable{name, AlterTable::AddColumns{tables::definitions_of(wanted.columns), /*replace=*/true}});
  }
  if (full_name(wanted) != name) {
    check_name(wanted.name);
    run_statement(state_, AlterTable{name, AlterTable::Rename{full_name(wanted)}});
    state_.names.forget_pins();
  } else if (!wanted.location.empty() && wanted.location != before.location) {
    run_statement(state_, AlterTable{name, AlterTable::SetLocation{storage::uri(wanted.location)}});
  }
  state_.snapshots.release();
  if (!is_iceberg) store_details(full_name(wanted), wanted);
}

std::function<bool()> MetastoreHandler::commit_turn(const hiveql::TableName& name) {
  if (const std::optional<Table> table = state_.names.find_table(name); !table) {
    state_.access.require(tables::Right::Create, security::Object{name.database, name.name});
  } else if (!state_.access.allows(tables::Right::Alter, *table)) {
    state_.access.require(tables::Right::Insert, *table);
  }
  return [locks = std::make_shared<ByteLocks>(state_.stores.lake().locks()),
          turn = tables::commit_lock_name(name.database, name.name)] { return lake::try_lock_name(*locks, turn); };
}

void MetastoreHandler::store_details(const hiveql::TableName& name, const Table& wanted) {
  statements::alter_table(state_.scope, {name, AlterTable::SetProperties{}}, [&](Table& table) {
    const Table stored = table;
    table.comment = wanted.comment;
    table.external = wanted.external;
    table.properties = with_secrets_of(stored.properties, wanted.properties);
    table.serde_properties = with_secrets_of(stored.serde_properties, wanted.serde_properties);
    if (table.query != wanted.query) {
      table = wanted;
      table.id = stored.id;
      table.definer = state_.context.owner();
    }
    const auto meaning = [](const Table& of) {
      return std::tuple(of.comment, of.external, of.query, of.serde_properties, without_statistics(of.properties));
    };
    // An engine that adds rows notes their statistics.
    const bool is_redefined = meaning(table) != meaning(stored);
    state_.access.require(is_redefined || state_.access.allows(tables::Right::Alter, stored) ? tables::Right::Alter
                                                                                             : tables::Right::Insert,
                          stored);
    if (is_redefined && has(table, tables::Capability::Credentials)) {
      state_.access.require_naming("a Kafka table's properties");
    }
  });
}

void MetastoreHandler::drop_table(const hiveql::TableName& name, Files files) {
  state_.writes.keeps_files = files == Files::Kept;
  const Table table = state_.names.require_table(name);
  refuse_shedding_masks(state_.stores.catalog(), table);
  run_statement(state_, hiveql::DropTable{.table = name,
                                          .view = tables::has(table, tables::Capability::Query),
                                          .purge = files == Files::Purged});
}

std::string PartitionHandler::name_of(const Table& table, const Values& values) const {
  return tables::PartitionClause(state_.scope, table, spec_of(table, values)).name();
}

std::vector<Partition> PartitionHandler::list(const Table& table, const catalog::KeyTest& test) const {
  statements::authorize(state_.scope, hiveql::ShowPartitions{full_name(table)});
  std::vector<Partition> all = state_.stores.catalog().partitions().list(table.id, {.test = test});
  std::erase_if(all, [&](const Partition& each) { return !test.passes(lake::partition_values(each.name)); });
  return all;
}

std::vector<Partition> PartitionHandler::find_all(const Table& table, const std::vector<Values>& wanted) const {
  statements::authorize(state_.scope, hiveql::ShowPartitions{full_name(table)});
  std::vector<std::string> names;
  for (const Values& values : wanted) names.push_back(name_of(table, values));
  std::vector<Partition> found;
  for (auto& [name, partition] : state_.stores.catalog().partitions().find_all(table.id, names)) {
    found.push_back(std::move(partition));
  }
  return found;
}

Partition PartitionHandler::find(const Table& table, const Values& values) const {
  statements::authorize(state_.scope, hiveql::ShowPartitions{full_name(table)});
  return tables::PartitionClause(state_.scope, table, spec_of(table, values)).registered();
}

std::vector<Partition> PartitionHandler::add(const Table& table, const std::vector<Partition>& added,
                                             bool if_not_exists) const {
  AlterPartitions::Add add{.if_not_exists = if_not_exists};
  std::vector<Values> values;
  for (const Partition& partition : added) {
    values.push_back(lake::partition_values(partition.name));
    // The other engine has named the folder as it spells the values.
    const std::string folder = tables::folder_of(table, partition);
    const bool is_usual = folder == storage::child(table.location, name_of(table, values.back()));
    add.partitions.emplace_back(spec_of(table, values.back()), is_usual ? "" : storage::uri(folder));
  }
  std::set<std::string> known;
  for (const Partition& partition : find_all(table, values)) known.insert(partition.name);
  if (std::ranges::any_of(added, &Partition::has_own_format)) state_.access.require(tables::Right::Alter, table);
  run_statement(state_, AlterPartitions{full_name(table), std::move(add)});
  for (const Partition& partition : added) {
    const std::string name = name_of(table, lake::partition_values(partition.name));
    if (!partition.has_own_format() || known.contains(name)) continue;
    tables::set_partition_format(state_.scope, table, name, partition.format);
  }
  std::vector<Partition> made = find_all(table, values);
  std::erase_if(made, [&](const Partition& partition) { return known.contains(partition.name); });
  return made;
}

void PartitionHandler::alter(const Table& table, const std::vector<Partition>& wanted) const {
  state_.access.require(tables::Right::AddPartition, table);
  for (const Partition& each : wanted) {
    const Values values = lake::partition_values(each.name);
    const Partition stored = find(table, values);
    if (each.format != stored.format) {
      state_.access.require(tables::Right::Alter, table);
      tables::set_partition_format(state_.scope, table, stored.name, each.format);
    }
    if (tables::folder_of(table, each) == tables::folder_of(table, stored)) continue;
    run_statement(state_, AlterPartitions{full_name(table),
                                          AlterPartitions::SetLocation{spec_of(table, values),
                                                                       storage::uri(tables::folder_of(table, each))}});
  }
  state_.stores.transact([&] {
    for (const Partition& each : wanted) {
      Partition stored = find(table, lake::partition_values(each.name));
      stored.statistics = each.statistics;
      state_.stores.catalog().partitions().put(table.id, stored);
    }
  });
}

void PartitionHandler::rename(const Table& table, const Values& from, const Values& to) const {
  run_statement(state_,
                AlterPartitions{full_name(table), AlterPartitions::Rename{spec_of(table, from), spec_of(table, to)}});
}

void PartitionHandler::drop(const Table& table, const Values& values, Files files) const {
  std::ignore = find(table, values);
  state_.writes.keeps_files = files == Files::Kept;
  run_statement(state_, AlterPartitions{full_name(table), AlterPartitions::Drop{.partitions = {spec_of(table, values)},
                                                                                .purge = files == Files::Purged}});
}

}  // namespace dipper::session

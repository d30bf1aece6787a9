#include "session/registrar.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "lake/partition_name.h"
#include "metastore/definitions.h"
#include "session/name_pattern.h"
#include "session/statements/statements.h"
#include "session/tables/file_tables.h"
#include "session/tables/folders.h"
#include "session/tables/partition_clause.h"
#include "session/tables/table_checks.h"
#include "storage/path.h"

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

hiveql::PartitionSpec spec_of(const Table& table, const Registrar::Values& values) {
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
void refuse_shedding_masks(State& state, const Table& table) {
  if (state.catalog.masks(table.id).empty()) return;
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

std::vector<std::string> Registrar::database_names(const std::string& pattern) {
  std::vector<std::string> names = state_.database_names();
  keep_matching(names, pattern);
  return names;
}

catalog::Database Registrar::database(const std::string& name) {
  state_.require_database(name);
  state_.access.require(Right::See, security::Object{name});
  const catalog::Database stored = state_.catalog.find_database(name).value_or(catalog::Database{name});
  return {name, stored.comment, without_secrets(stored.properties), database_folder(state_, name)};
}

void Registrar::create_database(const catalog::Database& database) {
  check_name(database.name);
  const bool is_usual = database.location.empty() || database.location == database_folder(state_, database.name);
  run_statement(state_, hiveql::CreateDatabase{database.name, false, database.comment,
                                               is_usual ? "" : storage::uri(database.location), database.properties});
}

void Registrar::alter_database(const std::string& name, const catalog::Database& wanted) {
  state_.transact([&] {
    const catalog::Database shown = database(name);
    state_.access.require(Right::Alter, security::Object{name});
    if (wanted.name != name || (!wanted.location.empty() && wanted.location != shown.location)) {
      throw Error(ErrorCode::Unsupported, "a database keeps its name and its location");
    }
    const catalog::Database stored = state_.catalog.find_database(name).value_or(shown);
    state_.catalog.update_database(
        {name, wanted.comment, with_secrets_of(stored.properties, wanted.properties), stored.location});
  });
}

void Registrar::drop_database(const std::string& name, bool cascade, Files files) {
  for (const Table& table : cascade ? state_.tables_in(name) : std::vector<Table>())
    refuse_shedding_masks(state_, table);
  state_.keeps_files = files == Files::Kept;
  run_statement(state_, hiveql::DropDatabase{.name = name, .cascade = cascade});
}

std::vector<Table> Registrar::table_names(const std::string& database, const std::string& pattern) {
  std::vector<Table> listed;
  for (const Table& table : state_.tables_in(database)) {
    if (matches(table.name, pattern)) {
      listed.push_back({.name = table.name, .kind = table.kind, .external = table.external});
    }
  }
  return listed;
}

Table Registrar::table(const hiveql::TableName& name) {
  std::optional<Table> table = state_.pin(name);
  if (!table) throw Error(ErrorCode::UnknownTable, fmt::format("there is no table `{}.{}`", name.database, name.name));
  state_.access.require(Right::Select, *table);
  if (state_.access.is_restricted(*table)) {
    state_.access.deny("UNMASKED SELECT", Access::object_of(*table).path(),
                       "a metastore's client reads the files itself, past the table's masks and row filter");
  }
  table->properties = without_secrets(table->properties);
  table->serde_properties = without_secrets(table->serde_properties);
  return std::move(*table);
}

std::vector<Table> Registrar::tables(const std::string& database, const std::vector<std::string>& names) {
  std::vector<Table> found;
  for (const std::string& name : names) {
    const std::optional<Table> stored = state_.pin({database, lower(name)});
    if (stored && state_.access.allows(Right::Select, *stored) && !state_.access.is_restricted(*stored))
      found.push_back(table(full_name(*stored)));
  }
  return found;
}

void Registrar::create_table(Table table) {
  check_name(table.name);
  const bool has_files = table.kind == Table::Kind::Files;
  state_.require_database(table.database);
  const std::string usual = has_files ? default_folder(state_, table) : "";
  if (table.location.empty()) table.location = usual;
  authorize(state_, hiveql::CreateTable{.table = full_name(table),
                                        .storage_handler = table.kind == Table::Kind::Topic ? "kafka" : "",
                                        .location = table.location == usual ? "" : table.location});
  if (table.kind == Table::Kind::View) table.definer = state_.access.owner();
  Transaction transaction(state_);
  transaction.lock({table});
  const auto check_free = [&] {
    if (!state_.catalog.find_table(table.database, table.name)) return;
    throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` already exists", table.name));
  };
  check_free();
  check_definition(state_, table);
  if (has_files) {
    check_folder(state_, table.location);
    claim_folder(state_, transaction, table, /*must_be_vacant=*/false);
  }
  transaction.commit([&] {
    check_free();
    has_files ? store_new(state_, table) : store(state_, table);
  });
}

void Registrar::alter_table(const hiveql::TableName& name, const Table& wanted) {
  const Table before = table(name);
  if (wanted.kind != before.kind || wanted.serde != before.serde || wanted.input_format != before.input_format ||
      !std::ranges::equal(wanted.partition_keys, before.partition_keys, {}, &catalog::Column::name,
                          &catalog::Column::name)) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("`{}` keeps its kind, its format and its partition keys", before.name));
  }
  // Each step is a statement of its own, so those that can be refused for what they ask come first.
  if (before.kind != Table::Kind::View && wanted.columns != before.columns) {
    run_statement(state_, AlterTable{name, AlterTable::AddColumns{definitions_of(wanted.columns), /*replace=*/true}});
  }
  if (full_name(wanted) != name) {
    check_name(wanted.name);
    run_statement(state_, AlterTable{name, AlterTable::Rename{full_name(wanted)}});
    state_.forget_pins();
  } else if (!wanted.location.empty() && wanted.location != before.location) {
    run_statement(state_, AlterTable{name, AlterTable::SetLocation{storage::uri(wanted.location)}});
  }
  state_.release_tables();
  store_details(full_name(wanted), wanted);
}

void Registrar::store_details(const hiveql::TableName& name, const Table& wanted) {
  Transaction transaction(state_);
  transaction.lock({state_.require_table(name)});
  transaction.commit([&] {
    const Table stored = state_.require_table(name);
    Table table = stored;
    table.comment = wanted.comment;
    table.external = wanted.external;
    table.properties = with_secrets_of(stored.properties, wanted.properties);
    table.serde_properties = with_secrets_of(stored.serde_properties, wanted.serde_properties);
    if (table.query != wanted.query) {
      table = wanted;
      table.id = stored.id;
      table.definer = state_.access.owner();
    }
    const auto meaning = [](const Table& of) {
      return std::tuple(of.comment, of.external, of.query, of.serde_properties, without_statistics(of.properties));
    };
    // An engine that adds rows notes their statistics.
    const bool is_redefined = meaning(table) != meaning(stored);
    state_.access.require(is_redefined || state_.access.allows(Right::Alter, stored) ? Right::Alter : Right::Insert,
                          stored);
    if (is_redefined && table.kind == Table::Kind::Topic) state_.access.require_naming("a Kafka table's properties");
    state_.credentials.refuse_redirecting(stored, table);
    check_definition(state_, table);
    if (stored.external) OtherTables(state_, {stored}).check_placing(table, table.location);
    store(state_, table);
  });
}

void Registrar::drop_table(const hiveql::TableName& name, Files files) {
  state_.keeps_files = files == Files::Kept;
  const Table table = state_.require_table(name);
  refuse_shedding_masks(state_, table);
  run_statement(state_, hiveql::DropTable{
                            .table = name, .view = table.kind == Table::Kind::View, .purge = files == Files::Purged});
}

std::string Registrar::name_of(const Table& table, const Values& values) {
  return PartitionClause(state_, table, spec_of(table, values)).name();
}

std::vector<Partition> Registrar::partitions(const Table& table, const catalog::KeyTest& test) {
  authorize(state_, hiveql::ShowPartitions{full_name(table)});
  std::vector<Partition> all = state_.catalog.partitions(table.id, {.test = test});
  std::erase_if(all, [&](const Partition& each) { return !test.passes(lake::partition_values(each.name)); });
  return all;
}

std::vector<Partition> Registrar::find_partitions(const Table& table, const std::vector<Values>& wanted) {
  authorize(state_, hiveql::ShowPartitions{full_name(table)});
  std::vector<std::string> names;
  for (const Values& values : wanted) names.push_back(name_of(table, values));
  std::vector<Partition> found;
  for (auto& [name, partition] : state_.catalog.find_partitions(table.id, names)) found.push_back(std::move(partition));
  return found;
}

Partition Registrar::partition(const Table& table, const Values& values) {
  authorize(state_, hiveql::ShowPartitions{full_name(table)});
  return PartitionClause(state_, table, spec_of(table, values)).registered();
}

std::vector<Partition> Registrar::add_partitions(const Table& table, const std::vector<Partition>& added,
                                                 bool if_not_exists) {
  AlterPartitions::Add add{.if_not_exists = if_not_exists};
  std::vector<Values> values;
  for (const Partition& partition : added) {
    values.push_back(lake::partition_values(partition.name));
    // The other engine has named the folder as it spells the values.
    const std::string folder = folder_of(table, partition);
    const bool is_usual = folder == storage::child(table.location, name_of(table, values.back()));
    add.partitions.emplace_back(spec_of(table, values.back()), is_usual ? "" : storage::uri(folder));
  }
  std::set<std::string> known;
  for (const Partition& partition : find_partitions(table, values)) known.insert(partition.name);
  run_statement(state_, AlterPartitions{full_name(table), std::move(add)});
  std::vector<Partition> made = find_partitions(table, values);
  std::erase_if(made, [&](const Partition& partition) { return known.contains(partition.name); });
  return made;
}

void Registrar::alter_partitions(const Table& table, const std::vector<Partition>& wanted) {
  state_.access.require(Right::AddPartition, table);
  for (const Partition& each : wanted) {
    const Values values = lake::partition_values(each.name);
    if (folder_of(table, each) == folder_of(table, partition(table, values))) continue;
    run_statement(
        state_, AlterPartitions{full_name(table), AlterPartitions::SetLocation{spec_of(table, values),
                                                                               storage::uri(folder_of(table, each))}});
  }
  state_.transact([&] {
    for (const Partition& each : wanted) {
      Partition stored = partition(table, lake::partition_values(each.name));
      stored.statistics = each.statistics;
      state_.catalog.put_partition(table.id, stored);
    }
  });
}

void Registrar::rename_partition(const Table& table, const Values& from, const Values& to) {
  run_statement(state_,
                AlterPartitions{full_name(table), AlterPartitions::Rename{spec_of(table, from), spec_of(table, to)}});
}

void Registrar::drop_partition(const Table& table, const Values& values, Files files) {
  partition(table, values);
  state_.keeps_files = files == Files::Kept;
  run_statement(state_, AlterPartitions{full_name(table), AlterPartitions::Drop{.partitions = {spec_of(table, values)},
                                                                                .purge = files == Files::Purged}});
}

}  // namespace dipper::session

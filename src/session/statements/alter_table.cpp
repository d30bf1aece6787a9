// ALTER TABLE, for names, columns, properties and the location.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "session/statements/rewrite.h"
#include "session/statements/statements.h"
#include "session/tables/dimension_events.h"
#include "session/tables/file_tables.h"
#include "session/tables/folders.h"
#include "session/tables/table_checks.h"
#include "storage/path.h"

namespace dipper::session {
namespace {

using catalog::Table;
using hiveql::AlterTable;
using hiveql::ColumnDefinition;

/// Whether Parquet files of one type can be read as the other, whatever values they hold.
bool widens(const Type& from, const Type& to) {
  if (from.kind == Kind::Struct && to.kind == Kind::Struct) {
    return std::ranges::all_of(from.fields, [&](const Field& field) {
      const auto kept =
          std::ranges::find(to.fields, lower(field.name), [](const Field& each) { return lower(each.name); });
      return kept == to.fields.end() || widens(field.type, kept->type);
    });
  }
  if (from.is_nested() || to.is_nested()) {
    return from.kind == to.kind && std::ranges::equal(from.fields, to.fields, widens, &Field::type, &Field::type);
  }
  return from.kind == to.kind || (to.is_text() && from.kind != Kind::Binary) ||
         (from.is_numeric() && to.is_numeric() && to.kind > from.kind) ||
         (from.kind == Kind::Date && to.kind == Kind::Timestamp);
}

void set_columns(Table& table, const std::vector<ColumnDefinition>& columns) {
  const std::vector<Field> before =
      table.serde == lake::kParquetSerde ? fields_of(table.columns) : std::vector<Field>();
  for (const ColumnDefinition& column : columns) {
    const auto old = std::ranges::find(before, column.name, &Field::name);
    if (old == before.end() || widens(old->type, column.type)) continue;
    throw Error(ErrorCode::WrongType,
                fmt::format("the column `{}` cannot change from {} to {}, because its files keep their type",
                            column.name, old->type.name(), column.type.name()),
                Hint{"copy the table with CREATE TABLE ... AS SELECT and a CAST"}, column.position);
  }
  table.columns = stored_columns(columns);
}

std::vector<ColumnDefinition> changeable_columns(State& state, const Table& table) {
  if (table.kind != Table::Kind::View) return definitions_of(columns_of(state, table));
  throw Error(ErrorCode::Unsupported,
              fmt::format("the columns of the view `{}` cannot be changed this way", table.name),
              Hint{"make it again with CREATE OR REPLACE VIEW"});
}

void change(State& state, Table& table, const AlterTable::SetProperties& set) {
  if (table.kind == Table::Kind::Topic) state.credentials.choose_endpoints(set.properties);
  for (const auto& [key, value] : set.properties) {
    (set.of_serde ? table.serde_properties : table.properties)[key] = value;
  }
}

void change(State& /*state*/, Table& table, const AlterTable::UnsetProperties& unset) {
  for (const std::string& key : unset.keys) {
    if (table.properties.erase(key) > 0 || unset.if_exists) continue;
    throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no property {}", table.name, excerpt(key)),
                Hint{"SHOW TBLPROPERTIES lists them"});
  }
}

void change(State& state, Table& table, const AlterTable::Rename& rename) {
  const Table target = named(state, rename.to);
  if (state.catalog_of(table).find_table(target.database, target.name)) {
    throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` already exists", target.name), rename.to.position);
  }
  // As in Hive, a managed table's folder follows its name.
  if (table.kind == Table::Kind::Files && !table.external && table.location == default_folder(state, table)) {
    table.location = default_folder(state, target);
  }
  table.database = target.database;
  table.name = target.name;
}

void change(State& state, Table& table, const AlterTable::AddColumns& add) {
  std::vector<ColumnDefinition> columns = add.replace && table.kind != Table::Kind::View
                                              ? std::vector<ColumnDefinition>()
                                              : changeable_columns(state, table);
  std::ranges::copy(add.columns, std::back_inserter(columns));
  set_columns(table, columns);
}

void change(State& state, Table& table, const AlterTable::ChangeColumn& request) {
  std::vector<ColumnDefinition> columns = changeable_columns(state, table);
  const auto find = [&](const std::string& name) {
    const auto found = std::ranges::find(columns, name, &ColumnDefinition::name);
    if (found != columns.end()) return found;
    throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no column `{}` that can change", table.name, name),
                Hint{"DESCRIBE lists the columns; a partition key cannot change"});
  };
  ColumnDefinition column = request.to;
  if (column.comment.empty()) column.comment = find(request.name)->comment;
  auto place = columns.erase(find(request.name));
  if (request.after) place = request.after->empty() ? columns.begin() : find(*request.after) + 1;
  columns.insert(place, std::move(column));
  set_columns(table, columns);
}

void change(State& state, Table& table, const AlterTable::SetLocation& set) {
  require_files(table, "SET LOCATION", {});
  table.location = state.depot.locate(set.location);
  check_folder(state, table.location);
}

Table changed(State& state, const AlterTable& alter, const Table& before) {
  Table table = before;
  std::visit([&](const auto& action) { change(state, table, action); }, alter.action);
  state.credentials.refuse_redirecting(before, table);
  check_definition(state, table);
  return table;
}

/// The partitions stay where they are, unless their files move with the table's folder.
void relocate_partitions(State& state, const Table& before, const Table& after, bool files_move) {
  catalog::Catalog& catalog = state.catalog_of(before);
  for (const catalog::Partition& partition : catalog.partitions(before.id, {})) {
    std::string folder = folder_of(before, partition);
    if (files_move && storage::is_within(folder, before.location)) {
      folder = storage::child(after.location, storage::relative(folder, before.location));
    }
    catalog.put_partition(before.id,
                          {partition.name, partition_at(after, partition.name, folder).location, partition.statistics});
  }
}

/// The definition by which a table's files still read after a column is renamed. Empty if they need no change.
std::optional<Table> with_old_name(State& state, const AlterTable& alter, Table table) {
  const auto* column = std::get_if<AlterTable::ChangeColumn>(&alter.action);
  const bool is_by_name =
      table.serde == lake::kParquetSerde ? !state.layout(table)->by_position : table.serde.ends_with(".JsonSerDe");
  if (column == nullptr || column->name == column->to.name || !is_by_name) return std::nullopt;
  std::ranges::find(table.columns, column->to.name, &catalog::Column::name)->name = column->name;
  // With these, JSON that would not be copied whole is an error.
  table.properties.insert_or_assign("dipper.bad.records", "fail");
  table.properties.insert_or_assign("dipper.json.exact", "true");
  table.properties.insert_or_assign("text.ignore.extra.fields", "false");
  return table;
}

void alter_files(State& state, const AlterTable& alter, const Table& read) {
  refuse_unmanageable(read);
  Table place{.name = read.name, .kind = Table::Kind::Files, .location = changed(state, alter, read).location};
  Transaction transaction(state);
  transaction.lock({read, place});
  const Table before = state.require_table(alter.table);
  const Table after = changed(state, alter, before);
  const bool is_moved = after.location != before.location;
  const bool files_move = is_moved && std::holds_alternative<AlterTable::Rename>(alter.action);
  const auto check_place = [&] {
    if (is_moved || before.external) OtherTables(state, {before}).check_placing(after, after.location);
  };
  check_place();
  if (files_move) move_folder(state, transaction, before, before.location, after, after.location);
  const std::optional<Table> renamed = with_old_name(state, alter, after);
  std::optional<TableWriter> writer;
  if (renamed && !after.external) {
    if (has_events(state, after)) {
      throw Error(ErrorCode::Unsupported,
                  fmt::format("APPLY CHANGES keeps events beside `{}` under its columns' names", after.name),
                  Hint{"give the column its new name in a view"});
    }
    // Every engine finds the column by its name, so the files must have the new one.
    rewrite_all(state, writer.emplace(state, transaction, after), *renamed);
  }
  for (const Table* each : {&before, &after}) transaction.at(each->location).redefine(each->location);
  transaction.commit([&] {
    check_place();
    // This also finds a name that another statement has taken meanwhile.
    store(state, changed(state, alter, before));
    if (is_moved) relocate_partitions(state, before, after, files_move);
    if (writer) writer->record(after.id);
  });
  if (renamed && after.external) {
    const auto& column = std::get<AlterTable::ChangeColumn>(alter.action);
    state.notice(fmt::format("the table's columns are found by name, so `{}` is NULL in the files that call it `{}`",
                             column.to.name, column.name));
  }
}

}  // namespace

Result run(State& state, const AlterTable& alter) {
  if (const Table table = state.require_table(alter.table); table.kind == Table::Kind::Files) {
    alter_files(state, alter, table);
    return {};
  }
  state.transact([&] {
    const Table table = state.require_table(alter.table);
    if (table.kind == Table::Kind::Files) throw changed_meanwhile(table);
    store(state, changed(state, alter, table));
  });
  return {};
}

}  // namespace dipper::session

// ALTER TABLE, for names, columns, properties and the location.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/files/format.h"
#include "settings/topics.h"
#include "statements/iceberg/ddl.h"
#include "statements/statements.h"
#include "storage/path.h"
#include "tables/debezium/source_record.h"
#include "tables/definitions.h"
#include "tables/folder/dimension_events.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/formats.h"
#include "tables/folder/rewrite.h"

namespace dipper::statements {
namespace {

using catalog::Table;
using hiveql::AlterTable;
using hiveql::ColumnDefinition;

/// Whether files of one type can be read as the other, whatever values they hold.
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
  tables::refuse_iceberg_columns(table, columns);
  const std::vector<Field> before =
      has(table, Capability::Folders) && engine::file_format(table.serde).traits().has_types
          ? tables::fields_of(table.columns)
          : std::vector<Field>();
  for (const ColumnDefinition& column : columns) {
    const auto old = std::ranges::find(before, column.name, &Field::name);
    if (old == before.end() || widens(old->type, column.type)) continue;
    throw Error(ErrorCode::WrongType,
                fmt::format("the column `{}` cannot change from {} to {}, because its files keep their type",
                            column.name, old->type.name(), column.type.name()),
                Hint{"copy the table with CREATE TABLE ... AS SELECT and a CAST"}, column.position);
  }
  table.columns = tables::stored_columns(columns);
}

std::vector<ColumnDefinition> changeable_columns(const CatalogScope& scope, const Table& table) {
  if (tables::has_avro_schema(table)) {
    throw Error(ErrorCode::Unsupported, fmt::format("the columns of `{}` are those of its Avro schema", table.name),
                Hint{"change the schema, with SET TBLPROPERTIES"});
  }
  if (!has(table, Capability::Query)) return tables::definitions_of(columns_of(scope, table));
  throw Error(ErrorCode::Unsupported,
              fmt::format("the columns of the view `{}` cannot be changed this way", table.name),
              Hint{"make it again with CREATE OR REPLACE VIEW"});
}

void change(const CatalogScope& scope, Table& table, const AlterTable::SetProperties& set) {
  if (has(table, Capability::Credentials)) scope.credentials.choose_endpoints(set.properties);
  for (const auto& [key, value] : set.properties) {
    (set.of_serde ? table.serde_properties : table.properties)[key] = value;
  }
}

void change(const CatalogScope& /*scope*/, Table& table, const AlterTable::UnsetProperties& unset) {
  for (const std::string& key : unset.keys) {
    if (table.properties.erase(key) > 0 || unset.if_exists) continue;
    throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no property {}", table.name, excerpt(key)),
                Hint{"SHOW TBLPROPERTIES lists them"});
  }
}

void change(const CatalogScope& scope, Table& table, const AlterTable::Rename& rename) {
  const Table target = named(scope, rename.to);
  if (scope.stores.catalog_of(table).tables().find(target.database, target.name)) {
    throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` already exists", target.name), rename.to.position);
  }
  // As in Hive, a managed table's folder follows its name.
  if (has(table, Capability::Folders) && !table.external && table.location == default_folder(scope, table)) {
    table.location = default_folder(scope, target);
  }
  table.database = target.database;
  table.name = target.name;
}

void change(const CatalogScope& scope, Table& table, const AlterTable::AddColumns& add) {
  std::vector<ColumnDefinition> columns = add.replace && !has(table, Capability::Query)
                                              ? std::vector<ColumnDefinition>()
                                              : changeable_columns(scope, table);
  std::ranges::copy(add.columns, std::back_inserter(columns));
  set_columns(table, columns);
}

void change(const CatalogScope& scope, Table& table, const AlterTable::ChangeColumn& request) {
  std::vector<ColumnDefinition> columns = changeable_columns(scope, table);
  const auto find = [&](const std::string& name) {
    const auto found = std::ranges::find(columns, name, &ColumnDefinition::name);
    if (found != columns.end()) return found;
    throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no column `{}` that can change", table.name, name),
                Hint{"DESCRIBE lists the columns; a partition key cannot change"});
  };
  ColumnDefinition column = request.to;
  tables::refuse_iceberg_columns(table, {column});
  if (column.type.is_void()) column.type = find(request.name)->type;
  if (column.comment.empty()) column.comment = find(request.name)->comment;
  auto place = columns.erase(find(request.name));
  if (request.after) place = request.after->empty() ? columns.begin() : find(*request.after) + 1;
  columns.insert(place, std::move(column));
  set_columns(table, columns);
  if (request.name != request.to.name && tables::debezium::follows_database(table)) {
    tables::note_rename(table, request.name, request.to.name);
  }
}

void change(const CatalogScope& scope, Table& table, const AlterTable::SetLocation& set) {
  require(table, Capability::Folders, "SET LOCATION", {});
  table.location = scope.stores.locate(set.location);
  check_folder(scope, table.location);
}

void change(const CatalogScope& scope, Table& table, const AlterTable::SetFormat& set) {
  require(table, Capability::Folders, "SET FILEFORMAT or SET SERDE", {});
  table.columns = columns_of(scope, table);
  tables::change_format(set.format, table);
}

void change(const CatalogScope& /*scope*/, Table& table, const AlterTable::DropColumn& drop) {
  require(table, Capability::Snapshots, "DROP COLUMN", drop.column.position);
}

void change(const CatalogScope& /*scope*/, Table& table, const AlterTable::SetPartitionSpec& /*set*/) {
  require(table, Capability::Snapshots, "SET PARTITION SPEC", {});
}

void change(const CatalogScope& /*scope*/, Table& table, const AlterTable::SetSnapshot& set) {
  require(table, Capability::Snapshots, set.is_rollback ? "ROLLBACK" : "SET_CURRENT_SNAPSHOT", {});
}

Table changed(const CatalogScope& scope, const TableEdit& edit, const Table& before) {
  Table table = before;
  edit(table);
  if (has(table, Capability::Credentials)) scope.credentials.refuse_redirecting(before, table);
  check_definition(scope, table);
  return table;
}

/// The partitions stay where they are, unless their files move with the table's folder.
void relocate_partitions(const CatalogScope& scope, const Table& before, const Table& after, bool files_move) {
  catalog::Catalog& catalog = scope.stores.catalog_of(before);
  for (const catalog::Partition& partition : catalog.partitions().list(before.id, {})) {
    std::string folder = tables::folder_of(before, partition);
    if (files_move && storage::is_within(folder, before.location)) {
      folder = storage::child(after.location, storage::relative(folder, before.location));
    }
    catalog.partitions().put(before.id, {partition.name, tables::partition_at(after, partition.name, folder).location,
                                         partition.statistics, partition.format});
  }
}

/// The definition by which a table's files still read after a column is renamed. Empty if they need no change.
std::optional<Table> with_old_name(const CatalogScope& scope, const AlterTable& alter, Table table) {
  const auto* column = std::get_if<AlterTable::ChangeColumn>(&alter.action);
  if (column == nullptr || column->name == column->to.name) return std::nullopt;
  if (!engine::file_format(table.serde).matches_names(layout_of(scope, table)->definition)) return std::nullopt;
  std::ranges::find(table.columns, column->to.name, &catalog::Column::name)->name = column->name;
  // With these, JSON that would not be copied whole is an error.
  table.properties.insert_or_assign(settings::kBadRecords.key, "fail");
  table.properties.insert_or_assign(settings::kJsonExact.key, "true");
  table.properties.insert_or_assign("text.ignore.extra.fields", "false");
  return table;
}

bool has_dropped_column(const Table& before, const Table& after) {
  return std::ranges::any_of(before.columns, [&](const catalog::Column& column) {
    return std::ranges::count(after.columns, column.name, &catalog::Column::name) == 0;
  });
}

void alter_files(const WriteScope& scope, const AlterTable& alter, const TableEdit& edit, const Table& read) {
  tables::refuse_unmanageable(read);
  Table place{.name = read.name, .kind = read.kind, .location = changed(scope, edit, read).location};
  tables::Transaction transaction(scope);
  transaction.lock({read, place});
  const Table before = scope.names.require_table(alter.table);
  const Table after = changed(scope, edit, before);
  const bool is_moved = after.location != before.location;
  const bool files_move = is_moved && std::holds_alternative<AlterTable::Rename>(alter.action);
  const bool sets_format = std::holds_alternative<AlterTable::SetFormat>(alter.action);
  const auto check_place = [&] {
    if (is_moved || before.external) tables::OtherTables(scope, {before}).check_placing(after, after.location);
  };
  check_place();
  tables::check_columns_change(scope, before, after);
  if (files_move) move_folder(scope, transaction, before, before.location, after, after.location);
  const std::optional<Table> renamed = with_old_name(scope, alter, after);
  std::optional<tables::TableWriter> writer;
  const bool follows = tables::debezium::follows_database(after);
  if (follows && (renamed || has_dropped_column(before, after))) {
    rewrite_all(scope, writer.emplace(scope, transaction, after), renamed.value_or(after));
    rewrite_events(scope, transaction, after, renamed.value_or(after));
  } else if (renamed && !after.external) {
    if (has_events(scope, after)) {
      throw Error(ErrorCode::Unsupported,
                  fmt::format("APPLY CHANGES keeps events beside `{}` under its columns' names", after.name),
                  Hint{"give the column its new name in a view"});
    }
    // Every engine finds the column by its name, so the files must have the new one.
    rewrite_all(scope, writer.emplace(scope, transaction, after), *renamed);
  }
  for (const Table* each : {&before, &after}) transaction.at(each->location).redefine(each->location);
  transaction.commit([&] {
    check_place();
    const std::vector<catalog::Partition> kept =
        sets_format ? tables::keeping_formats(scope, before, after) : std::vector<catalog::Partition>();
    // This also finds a name that another statement has taken meanwhile.
    store(scope, changed(scope, edit, before));
    for (const catalog::Partition& partition : kept) {
      scope.stores.catalog_of(after).partitions().put(after.id, partition);
    }
    if (is_moved) relocate_partitions(scope, before, after, files_move);
    if (writer) writer->record(after.id);
  });
  if (is_moved && !files_move) tables::remark_on_location(scope, after.location);
  if (sets_format && after.partition_keys.empty()) {
    scope.context.notice("as in Hive, the table's files are not converted: they are read in the new format");
  }
  if (std::holds_alternative<AlterTable::AddColumns>(alter.action) && tables::has_avro_schema(after)) {
    scope.context.notice(fmt::format("the columns of `{}` stay those of its Avro schema", after.name));
  }
  if (renamed && !writer) {
    const auto& column = std::get<AlterTable::ChangeColumn>(alter.action);
    scope.context.notice(
        fmt::format("the table's columns are found by name, so `{}` is NULL in the files that call it `{}`",
                    column.to.name, column.name));
  }
}

}  // namespace

void alter_table(const WriteScope& scope, const AlterTable& alter, const TableEdit& edit) {
  if (const Table table = scope.names.require_table(alter.table); has(table, Capability::Folders)) {
    return alter_files(scope, alter, edit, table);
  }
  scope.stores.transact([&] {
    const Table table = scope.names.require_table(alter.table);
    if (has(table, Capability::Folders)) throw tables::changed_meanwhile(table);
    store(scope, changed(scope, edit, table));
  });
}

Result run(const WriteScope& scope, const AlterTable& alter) {
  if (const Table table = scope.names.require_table(alter.table); has(table, Capability::Snapshots)) {
    alter_iceberg_table(scope, alter, table);
    return {};
  }
  alter_table(scope, alter, [&](Table& table) {
    if (has(table, Capability::Snapshots)) throw tables::changed_meanwhile(table);
    std::visit([&](const auto& action) { change(scope, table, action); }, alter.action);
  });
  return {};
}

}  // namespace dipper::statements

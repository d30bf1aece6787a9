// CREATE TABLE and CREATE VIEW.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/strings/text.h"
#include "engine/translation.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "metastore/definitions.h"
#include "settings/files.h"
#include "statements/iceberg/ddl.h"
#include "statements/statements.h"
#include "tables/definitions.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/table_writer.h"
#include "tables/iceberg/stored_catalog.h"
#include "tables/path/like_file.h"
#include "tables/path/path_files.h"

namespace dipper::statements {
namespace {

using catalog::Table;
using hiveql::CreateTable;

Error already_exists(const hiveql::TableName& name) {
  return {ErrorCode::AlreadyExists, fmt::format("`{}` already exists", name.name),
          Hint{"drop it first, or write IF NOT EXISTS"}, name.position};
}

/// Throws AlreadyExists, unless the statement says IF NOT EXISTS.
bool exists(const CatalogScope& scope, const CreateTable& create, const Table& table) {
  if (!scope.stores.catalog_of(table).tables().find(table.database, table.name)) return false;
  if (!create.if_not_exists) throw already_exists(create.table);
  return true;
}

std::string buckets_clause(const CreateTable::Buckets& buckets, const Table& table) {
  std::vector<std::string> sorted;
  std::vector<std::string> keys;
  for (const hiveql::SortKey& key : buckets.sorted_by) {
    const auto* name = key.expression->as<hiveql::Name>();
    sorted.push_back(name != nullptr ? name->name : hiveql::print(*key.expression));
    keys.push_back(hiveql::quote_name(sorted.back()) + (key.descending ? " DESC" : " ASC"));
  }
  engine::columns_named(buckets.columns, tables::fields_of(table.columns), 0);
  engine::columns_named(sorted, tables::fields_of(table.columns), 0);
  std::vector<std::string> columns;
  std::ranges::transform(buckets.columns, std::back_inserter(columns), hiveql::quote_name);
  return fmt::format("CLUSTERED BY ({}){} INTO {} BUCKETS", join(columns, ", "),
                     keys.empty() ? "" : fmt::format(" SORTED BY ({})", join(keys, ", ")), buckets.count);
}

/// Gives the table the query's columns, of which PARTITIONED BY names the keys.
engine::ColumnMapping take_query_columns(const ReadScope& scope, const CreateTable& create, Table& table) {
  const std::vector<Field> given = engine::translate(*create.query, scope.binder, scope.dialect).columns;
  table.columns = tables::stored_columns(tables::definitions_of(given, create.table.position));
  table.partition_keys.clear();
  for (const hiveql::ColumnDefinition& key : create.partitioned_by) {
    const auto column = std::ranges::find(table.columns, key.name, &catalog::Column::name);
    if (column == table.columns.end()) {
      throw Error(ErrorCode::UnknownName, fmt::format("the query has no column `{}` to partition by", key.name),
                  key.position);
    }
    table.partition_keys.push_back(
        {key.name, key.type.is_void() ? column->type : hiveql::print(key.type), key.comment});
    table.columns.erase(column);
  }
  check_definition(scope, table);
  engine::ColumnMapping mapping{layout_of(scope, table)->all_columns()};
  for (const Field& column : given) {
    const auto place = std::ranges::find(mapping.columns, column.name, &Field::name);
    if (place == mapping.columns.end()) {
      throw Error(ErrorCode::UnknownName, fmt::format("the table's schema has no field `{}`", column.name),
                  Hint{"name the query's columns as the schema names its fields"}, create.table.position);
    }
    mapping.given.push_back(place - mapping.columns.begin());
  }
  return mapping;
}

/// LIKE copies the model's format too, unless the statement has one.
void take_model(const CatalogScope& scope, const CreateTable& create, Table& table) {
  const Table model = scope.names.require_readable(*create.like);
  tables::refuse_unreadable(model, create.like->position);
  const hiveql::FileFormat& format = create.format;
  const bool has_format = !format.stored_as.empty() || !format.serde.empty() || format.delimited;
  if (!tables::kind_of(model).storage_handler.empty() && !has_format && !create.temporary &&
      !has(table, Capability::Snapshots) && (create.storage_handler.empty() || !has(model, Capability::Snapshots))) {
    table.kind = model.kind;
  }
  if (has(table, Capability::Snapshots)) {
    table.columns = columns_of(scope, model);
    return;
  }
  const bool has_handler = !tables::kind_of(table).storage_handler.empty();
  table.columns = has_handler ? model.columns : columns_of(scope, model);
  if (table.partition_keys.empty()) table.partition_keys = model.partition_keys;
  table.buckets = model.buckets;
  if (table.kind != model.kind || (has_format && !has_handler)) return;
  table.serde = model.serde;
  table.input_format = model.input_format;
  table.output_format = model.output_format;
  table.serde_properties.merge(Properties(model.serde_properties));
  if (has_handler) table.properties.merge(Properties(model.properties));
  if (has(table, Capability::Credentials)) scope.credentials.refuse_redirecting(model, table);
}

/// Hive would look for a view's other tables in its reader's database.
std::string with_databases(const ReadScope& scope, std::string query) {
  const std::set<std::size_t> offsets =
      engine::translate(hiveql::parse_query(query), scope.binder, scope.dialect).bare_names;
  for (const std::size_t offset : offsets | std::views::reverse) {
    query.insert(offset, hiveql::quote_name(scope.context.database) + ".");
  }
  return query;
}

}  // namespace

void create_table(const WriteScope& scope, const CreateTable& create, Table table) {
  const bool has_folders = has(table, Capability::Folders);
  if (has_folders) check_folder(scope, table.location);
  tables::Transaction transaction(scope);
  transaction.lock({table});
  if (exists(scope, create, table)) return;
  const engine::ColumnMapping mapping =
      create.query ? take_query_columns(scope, create, table) : engine::ColumnMapping();
  check_definition(scope, table);
  if (create.buckets) table.buckets = buckets_clause(*create.buckets, table);
  if (has_folders) claim_folder(scope, transaction, table, /*must_be_vacant=*/create.query.has_value());
  std::optional<tables::TableWriter> writer;
  if (create.query) {
    writer.emplace(scope, transaction, table);
    scope.writes.rows = writer->write(engine::translate_insert(*create.query, mapping, scope.binder, scope.dialect));
  }
  transaction.commit([&] {
    const std::int64_t id = store_new(scope, table);
    if (writer) writer->record(id);
  });
}

Result run(const WriteScope& scope, const CreateTable& create) {
  Table table = named(scope, create.table);
  table.kind = tables::kind_stored_by(create.storage_handler, create.table.position);
  if (create.storage_handler.empty() && tables::is_in_namespace(scope, table)) table.kind = Table::Kind::Iceberg;
  table.temporary = create.temporary;
  table.columns = tables::stored_columns(create.columns);
  table.partition_keys = tables::stored_columns(create.partitioned_by);
  table.comment = create.comment;
  table.properties = create.properties;
  table.serde_properties = create.format.serde_properties;
  for (const hiveql::ColumnDefinition& key : create.partitioned_by) {
    if (create.query || !key.type.is_void() || has(table, Capability::Snapshots)) continue;
    throw Error(ErrorCode::Syntax, fmt::format("the partition key `{}` needs a type", key.name),
                Hint{"declare it here, and not among the columns"}, key.position);
  }
  if (create.like) take_model(scope, create, table);
  if (exists(scope, create, table)) return {};
  tables::refuse_iceberg_columns(table, create.columns);
  tables::refuse_iceberg_columns(table, create.partitioned_by);
  if (!create.partition_spec.empty()) {
    require(table, Capability::Snapshots, "PARTITIONED BY SPEC", create.partition_spec[0].position);
  }
  if (create.like_file) tables::take_file_columns(scope, create, table);
  tables::kind_of(table).define(scope, create, table);
  const auto make = has(table, Capability::Snapshots) ? create_iceberg_table : create_table;
  make(scope, create, std::move(table));
  return {};
}

Result run(const ReadScope& scope, const hiveql::CreateView& create) {
  Table view = named(scope, create.view);
  view.kind = Table::Kind::View;
  view.comment = create.comment;
  view.properties = create.properties;
  view.query = tables::with_full_paths(scope, hiveql::print(create.query));
  view.query_database = scope.context.database;

  const engine::Translation query = engine::translate(create.query, scope.binder, scope.dialect);
  if (query.reads_temporary_table) {
    throw Error(ErrorCode::InvalidArgument, "a view cannot read a temporary table, because it outlives it",
                create.view.position);
  }
  if (scope.stores.has_metastore()) view.query = with_databases(scope, view.query);
  view.definer = scope.context.owner();
  view.checked_tables = scope.policies.require_sharing();
  if (!create.columns.empty() && create.columns.size() != query.columns.size()) {
    throw Error(
        ErrorCode::InvalidArgument,
        fmt::format("the view names {} columns, but its query gives {}", create.columns.size(), query.columns.size()),
        create.view.position);
  }
  std::vector<hiveql::ColumnDefinition> columns =
      create.columns.empty() ? tables::definitions_of(query.columns, create.view.position) : create.columns;
  for (const Field& column : query.columns) {
    columns[view.query_columns.size()].type = column.type;
    view.query_columns.push_back(column.name);
  }
  view.columns = tables::stored_columns(columns);

  scope.stores.transact([&] {
    const std::optional<Table> existing = scope.catalog.tables().find(view.database, view.name);
    if (existing && create.if_not_exists) return;
    if (existing && (!create.replace || !has(*existing, Capability::Query))) throw already_exists(create.view);
    existing ? scope.access.require(Right::Alter, *existing)
             : scope.access.require(Right::Create, tables::object_of(view));
    view.id = existing ? existing->id : 0;
    scope.names.put_table(view);
    // Only now can a view that reaches itself through others be seen.
    if (existing) engine::translate(create.query, scope.binder, scope.dialect);
  });
  return {};
}

}  // namespace dipper::statements

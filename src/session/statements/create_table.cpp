// CREATE TABLE and CREATE VIEW.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/strings/text.h"
#include "engine/translation.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "metastore/definitions.h"
#include "session/statements/statements.h"
#include "session/tables/file_tables.h"
#include "session/tables/folders.h"
#include "session/tables/table_checks.h"
#include "session/tables/table_writer.h"

namespace dipper::session {
namespace {

using catalog::Table;
using hiveql::CreateTable;
using metastore::kKafkaHandler;

Error already_exists(const hiveql::TableName& name) {
  return {ErrorCode::AlreadyExists, fmt::format("`{}` already exists", name.name),
          Hint{"drop it first, or write IF NOT EXISTS"}, name.position};
}

/// Throws AlreadyExists, unless the statement says IF NOT EXISTS.
bool exists(State& state, const CreateTable& create, const Table& table) {
  if (!state.catalog_of(table).find_table(table.database, table.name)) return false;
  if (!create.if_not_exists) throw already_exists(create.table);
  return true;
}

void create_topic_table(State& state, const CreateTable& create, Table table) {
  const auto refuse = [&](const std::string& message, std::string hint) {
    throw Error(ErrorCode::Unsupported, message, Hint{std::move(hint)}, create.table.position);
  };
  if (!create.storage_handler.empty() && create.storage_handler != kKafkaHandler && create.storage_handler != "kafka") {
    refuse(fmt::format("the storage handler {} is not supported", excerpt(create.storage_handler)),
           fmt::format("write STORED BY '{}'", kKafkaHandler));
  }
  if (create.temporary) refuse("a Kafka table cannot be temporary", "leave out TEMPORARY");
  if (!create.external) {
    refuse(
        "a Kafka table must be EXTERNAL",
        "write CREATE EXTERNAL TABLE: dropping it leaves the topic alone; or STORED AS PARQUET for a table of files");
  }
  if (create.query) refuse("a Kafka table cannot be made AS SELECT", "declare its columns");
  if (!create.partitioned_by.empty() || create.buckets) {
    refuse("a Kafka table takes no PARTITIONED BY or CLUSTERED BY", "`__partition` is a column of each");
  }
  if (!create.format.serde.empty() && !create.format.serde.ends_with(".KafkaSerDe")) {
    table.properties.emplace("kafka.serde.class", create.format.serde);
  }
  state.credentials.choose_endpoints(create.properties);
  state.credentials.choose_endpoints(create.format.serde_properties);
  check_definition(state, table);
  state.transact([&] {
    if (!exists(state, create, table)) store(state, table);
  });
}

std::string buckets_clause(const CreateTable::Buckets& buckets, const Table& table) {
  std::vector<std::string> sorted;
  std::vector<std::string> keys;
  for (const hiveql::SortKey& key : buckets.sorted_by) {
    const auto* name = key.expression->as<hiveql::Name>();
    sorted.push_back(name != nullptr ? name->name : hiveql::print(*key.expression));
    keys.push_back(hiveql::quote_name(sorted.back()) + (key.descending ? " DESC" : " ASC"));
  }
  engine::columns_named(buckets.columns, fields_of(table.columns), 0);
  engine::columns_named(sorted, fields_of(table.columns), 0);
  std::vector<std::string> columns;
  std::ranges::transform(buckets.columns, std::back_inserter(columns), hiveql::quote_name);
  return fmt::format("CLUSTERED BY ({}){} INTO {} BUCKETS", join(columns, ", "),
                     keys.empty() ? "" : fmt::format(" SORTED BY ({})", join(keys, ", ")), buckets.count);
}

/// Gives the table the query's columns, of which PARTITIONED BY names the keys.
engine::ColumnMapping take_query_columns(State& state, const CreateTable& create, Table& table) {
  const std::vector<Field> given = engine::translate(*create.query, state, state.dialect).columns;
  table.columns = stored_columns(definitions_of(given, create.table.position));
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
  check_definition(state, table);
  engine::ColumnMapping mapping{state.layout(table)->all_columns()};
  for (const Field& column : given) {
    mapping.given.push_back(std::ranges::find(mapping.columns, column.name, &Field::name) - mapping.columns.begin());
  }
  return mapping;
}

hiveql::FileFormat format_of(State& state, const CreateTable& create) {
  hiveql::FileFormat format = create.format;
  if (!format.stored_as.empty()) return format;
  const std::string for_managed = create.external ? "none" : state.settings.word("hive.default.fileformat.managed");
  // ROW FORMAT describes text, whatever the default.
  if (format.delimited || !format.serde.empty()) return format;
  format.stored_as = for_managed == "none" ? state.settings.word("hive.default.fileformat") : for_managed;
  return format;
}

void create_file_table(State& state, const CreateTable& create, Table table) {
  if (exists(state, create, table)) return;
  const bool has_location = !create.location.empty();
  if (table.serde.empty())
    table.serde = choose_serde(format_of(state, create), has_location, create.external, state.notice);
  table.external = create.external;
  if (table.external && state.settings.is_on("hive.external.table.purge.default")) {
    table.properties.emplace("external.table.purge", "true");
  }
  table.location = table.temporary ? state.scratch().new_table_folder() : default_folder(state, table);
  if (has_location) table.location = state.depot.locate(create.location);
  check_folder(state, table.location);

  Transaction transaction(state);
  transaction.lock({table});
  if (exists(state, create, table)) return;
  const engine::ColumnMapping mapping = create.query ? take_query_columns(state, create, table) : engine::ColumnMapping();
  check_definition(state, table);
  if (create.buckets) table.buckets = buckets_clause(*create.buckets, table);
  claim_folder(state, transaction, table, /*must_be_vacant=*/create.query.has_value());
  TableWriter writer(state, transaction, table);
  if (create.query) {
    state.rows_written = writer.write(engine::translate_insert(*create.query, mapping, state, state.dialect));
  }
  transaction.commit([&] { writer.record(store_new(state, table)); });
}

/// LIKE copies the model's format too, unless the statement has one.
void take_model(State& state, const CreateTable& create, Table& table) {
  const Table model = state.require_readable(*create.like);
  refuse_unreadable(model, create.like->position);
  const hiveql::FileFormat& format = create.format;
  const bool has_format = !format.stored_as.empty() || !format.serde.empty() || format.delimited;
  if (model.kind == Table::Kind::Topic && !has_format && !create.temporary) table.kind = model.kind;
  table.columns = table.kind == Table::Kind::Topic ? model.columns : columns_of(state, model);
  if (table.partition_keys.empty()) table.partition_keys = model.partition_keys;
  table.buckets = model.buckets;
  if (table.kind != model.kind || (has_format && table.kind == Table::Kind::Files)) return;
  table.serde = model.serde;
  table.serde_properties.merge(Properties(model.serde_properties));
  if (table.kind == Table::Kind::Topic) table.properties.merge(Properties(model.properties));
  state.credentials.refuse_redirecting(model, table);
}

/// Hive would look for a view's other tables in its reader's database.
std::string with_databases(State& state, std::string query) {
  const std::set<std::size_t> offsets = engine::translate(hiveql::parse_query(query), state, state.dialect).bare_names;
  for (const std::size_t offset : offsets | std::views::reverse) {
    query.insert(offset, hiveql::quote_name(state.database) + ".");
  }
  return query;
}

}  // namespace

Result run(State& state, const CreateTable& create) {
  Table table = named(state, create.table);
  table.kind = create.storage_handler.empty() ? Table::Kind::Files : Table::Kind::Topic;
  table.temporary = create.temporary;
  table.columns = stored_columns(create.columns);
  table.partition_keys = stored_columns(create.partitioned_by);
  table.comment = create.comment;
  table.properties = create.properties;
  table.serde_properties = create.format.serde_properties;
  for (const hiveql::ColumnDefinition& key : create.partitioned_by) {
    if (create.query || !key.type.is_void()) continue;
    throw Error(ErrorCode::Syntax, fmt::format("the partition key `{}` needs a type", key.name),
                Hint{"declare it here, and not among the columns"}, key.position);
  }
  if (create.like) take_model(state, create, table);
  table.kind == Table::Kind::Topic ? create_topic_table(state, create, std::move(table))
                                   : create_file_table(state, create, std::move(table));
  return {};
}

Result run(State& state, const hiveql::CreateView& create) {
  Table view = named(state, create.view);
  view.kind = Table::Kind::View;
  view.comment = create.comment;
  view.properties = create.properties;
  view.query = hiveql::print(create.query);
  view.query_database = state.database;

  const engine::Translation query = engine::translate(create.query, state, state.dialect);
  if (query.reads_temporary_table) {
    throw Error(ErrorCode::InvalidArgument, "a view cannot read a temporary table, because it outlives it",
                create.view.position);
  }
  if (state.depot.has_metastore()) view.query = with_databases(state, view.query);
  view.definer = state.access.owner();
  view.checked_tables = state.access.require_sharing();
  if (!create.columns.empty() && create.columns.size() != query.columns.size()) {
    throw Error(
        ErrorCode::InvalidArgument,
        fmt::format("the view names {} columns, but its query gives {}", create.columns.size(), query.columns.size()),
        create.view.position);
  }
  std::vector<hiveql::ColumnDefinition> columns =
      create.columns.empty() ? definitions_of(query.columns, create.view.position) : create.columns;
  for (const Field& column : query.columns) {
    columns[view.query_columns.size()].type = column.type;
    view.query_columns.push_back(column.name);
  }
  view.columns = stored_columns(columns);

  state.transact([&] {
    const std::optional<Table> existing = state.catalog.find_table(view.database, view.name);
    if (existing && create.if_not_exists) return;
    if (existing && (!create.replace || existing->kind != Table::Kind::View)) throw already_exists(create.view);
    existing ? state.access.require(Right::Alter, *existing)
             : state.access.require(Right::Create, Access::object_of(view));
    view.id = existing ? existing->id : 0;
    state.put_table(view);
    // Only now can a view that reaches itself through others be seen.
    if (existing) engine::translate(create.query, state, state.dialect);
  });
  return {};
}

}  // namespace dipper::session

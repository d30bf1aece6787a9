// Shows one table: DESCRIBE, SHOW CREATE TABLE, SHOW COLUMNS and SHOW TBLPROPERTIES.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "lake/partition_name.h"
#include "metastore/definitions.h"
#include "session/statements/grants.h"
#include "session/statements/statements.h"
#include "session/tables/file_tables.h"
#include "session/tables/partition_clause.h"
#include "storage/path.h"

namespace dipper::session {
namespace {

using catalog::Table;
using hiveql::quote_name;
using hiveql::quote_string;
using metastore::kKafkaHandler;
using metastore::table_type;
using Lines = std::vector<std::string>;
using Detail = hiveql::DescribeTable::Detail;

/// The columns that `*` gives, with their types as DESCRIBE spells them.
std::vector<catalog::Column> visible_columns(State& state, const Table& table) {
  const std::vector<catalog::Column> declared = metastore::columns_and_keys(table);
  std::vector<catalog::Column> columns;
  std::vector<Field> fields = visible_fields(state, table);
  state.access.keep_readable(table, fields);
  for (const Field& field : fields) {
    const auto stored = std::ranges::find(declared, field.name, &catalog::Column::name);
    std::string comment = stored != declared.end() ? stored->comment : "";
    const bool is_as_declared =
        table.kind == Table::Kind::Files && stored != declared.end() && hiveql::parse_type(stored->type) == field.type;
    columns.push_back({field.name, (is_as_declared ? definitions_of({*stored})[0].type : field.type).name(),
                       comment.empty() && table.kind == Table::Kind::Topic ? "from deserializer" : comment});
  }
  return columns;
}

std::string padded(const std::string& text) { return fmt::format("{:20}", text); }

std::string comment_clause(std::string_view before, const std::string& text) {
  return text.empty() ? "" : fmt::format("{}COMMENT {}", before, quote_string(text));
}

std::string column_list(const std::vector<catalog::Column>& columns, bool typed) {
  Lines lines;
  for (const auto& [name, type, comment] : columns) {
    lines.push_back(fmt::format("  {}{}{}", quote_name(name), typed ? " " + type : "", comment_clause(" ", comment)));
  }
  return lines.empty() ? "" : fmt::format("(\n{})", join(lines, ",\n"));
}

/// A topic's table, under a name that CREATE takes.
Table to_keep(Table table) {
  table.database = catalog::kDefaultDatabase;
  std::ranges::replace_if(table.name, [](char c) { return c == '.' || c == '-'; }, '_');
  return table;
}

std::string definition(const Table& table) {
  const bool is_view = table.kind == Table::Kind::View;
  const bool is_parquet = table.serde == lake::kParquetSerde;
  std::string text =
      fmt::format("CREATE {}{}{} {}{}{}{}", table.temporary ? "TEMPORARY " : "",
                  table.external || table.kind == Table::Kind::Topic ? "EXTERNAL " : "", is_view ? "VIEW" : "TABLE",
                  table.database == catalog::kDefaultDatabase ? "" : quote_name(table.database) + ".",
                  quote_name(table.name), column_list(table.columns, !is_view), comment_clause("\n", table.comment));
  if (table.kind == Table::Kind::Topic) text += fmt::format("\nSTORED BY '{}'", kKafkaHandler);
  if (!table.partition_keys.empty()) text += "\nPARTITIONED BY " + column_list(table.partition_keys, true);
  if (!table.buckets.empty()) text += "\n" + table.buckets;
  if (!table.serde.empty() && !is_parquet) text += "\nROW FORMAT SERDE " + quote_string(table.serde);
  text += property_list("WITH SERDEPROPERTIES", table.serde_properties);
  if (table.kind == Table::Kind::Files) text += is_parquet ? "\nSTORED AS PARQUET" : "\nSTORED AS TEXTFILE";
  if (table.kind == Table::Kind::Files && (table.external || !table.temporary)) {
    text += "\nLOCATION " + quote_string(storage::uri(table.location));
  }
  text += property_list("TBLPROPERTIES", table.properties);
  return is_view ? text + "\nAS " + table.query : text;
}

std::string details(const Table& table, const std::string& location) {
  Lines parameters;
  for (const auto& [key, value] : table.properties) parameters.push_back(key + "=" + printable_value(key, value));
  return fmt::format("Table(tableName:{}, dbName:{}, {}parameters:{{{}}}, viewOriginalText:{}, tableType:{}{})",
                     table.name, table.database,
                     location.empty() ? "" : fmt::format("location:{}, ", storage::uri(location)),
                     join(parameters, ", "), table.query.empty() ? "null" : table.query, table_type(table),
                     table.temporary ? ", temporary:true" : "");
}

Lines partitions(State& state, const Table& table) {
  const scan::Snapshot& snapshot = state.scans->snapshot(*state.compile(table));
  Lines lines;
  for (const kafka::PartitionInfo& partition : snapshot.info.partitions) {
    const kafka::OffsetRange offsets = snapshot.logs[lines.size()].offsets;
    lines.push_back(fmt::format(
        "Partition(topic = {}, partition = {}, leader = {}, replicas = [{}], isr = [{}], offlineReplicas = []) [start "
        "offset = [{}], end offset = [{}]]",
        snapshot.info.topic.name, partition.id, partition.leader ? std::to_string(partition.leader->id) : "none",
        fmt::join(partition.replicas, ","), fmt::join(partition.in_sync_replicas, ","), offsets.begin, offsets.end));
  }
  return lines;
}

/// DESCRIBE's rows. As in Hive, each cell is padded, and a heading's other cells hold a space.
class Description {
 public:
  void columns(const std::vector<catalog::Column>& listed) {
    for (const auto& [name, type, comment] : listed) rows.push_back({padded(name), padded(type), padded(comment)});
  }
  void column_headings() { rows.push_back({"# " + padded("col_name"), padded("data_type"), padded("comment")}); }
  void section(const std::string& title) { rows.insert(rows.end(), {{"", " ", " "}, {"# " + title, " ", " "}}); }

  void field(const std::string& name, const std::string& value) {
    if (!value.empty()) rows.push_back({padded(name + ":"), padded(value), " "});
  }

  void parameters(const std::string& title, const Properties& properties) {
    if (!properties.empty()) rows.push_back({title + ":", " ", " "});
    for (const auto& [key, value] : properties) rows.push_back({"", padded(key), padded(printable_value(key, value))});
  }

  void formatted(const Table& table, const std::optional<catalog::Partition>& partition) {
    section(partition ? "Detailed Partition Information" : "Detailed Table Information");
    if (partition) field("Partition Value", fmt::format("[{}]", join(lake::partition_values(partition->name), ", ")));
    field("Database", table.database);
    if (partition) field("Table", table.name);
    if (!table.location.empty()) {
      field("Location", storage::uri(partition ? folder_of(table, *partition) : table.location));
    }
    if (!partition) field("Table Type", table_type(table));
    Properties properties = partition ? partition->statistics : table.properties;
    if (!partition && !table.comment.empty()) properties.emplace("comment", table.comment);
    if (!partition && table.kind == Table::Kind::Topic) properties.emplace("storage_handler", kKafkaHandler);
    parameters(partition ? "Partition Parameters" : "Table Parameters", properties);
    section(table.kind == Table::Kind::View ? "View Information" : "Storage Information");
    field("Original Query", table.query);
    field("SerDe Library", table.serde);
    field("InputFormat", table.input_format);
    field("Buckets", table.buckets);
    parameters("Storage Desc Params", table.serde_properties);
  }

  std::vector<Lines> rows;
};

/// ANALYZE's counts would tell how many rows a filter hides.
bool hides_statistics(State& state, const Table& table) {
  return table.kind == Table::Kind::Files && state.access.is_restricted(table);
}

Table as_shown(State& state, const hiveql::TableName& name) {
  Table table = state.require_readable(name);
  if (hides_statistics(state, table)) metastore::erase_statistics(table.properties);
  return table;
}

/// A mask can hold a salt, so only those who could change it see it.
void describe_rights(State& state, const Table& table, Description& description) {
  if (table.temporary || table.id == 0) return;
  const std::string owner = owner_of(state, catalog::table_object(table.id));
  const std::vector<catalog::Mask> masks =
      state.access.allows(Right::Alter, table) ? state.catalog.masks(table.id) : std::vector<catalog::Mask>();
  if (owner.empty() && masks.empty()) return;
  description.section("Access");
  description.field("Owner", owner);
  for (const catalog::Mask& mask : masks) {
    description.field(mask.column.empty() ? "Row Filter" : "Mask of " + mask.column,
                      mask.expression + (mask.except.empty() ? "" : " EXCEPT " + join(mask.except, ", ")));
  }
}

}  // namespace

std::vector<Field> visible_fields(State& state, const Table& table) {
  if (table.kind == Table::Kind::View || !table.unreadable.empty()) {
    return fields_of(metastore::columns_and_keys(table));
  }
  if (table.kind == Table::Kind::Files) return state.layout(table)->all_columns();
  const auto topic = state.compile(table);
  const auto visible = std::span(topic->columns()).first(topic->declared_count() + scan::kVisibleMetadata);
  return {visible.begin(), visible.end()};
}

std::string property_list(std::string_view clause, const Properties& properties) {
  Lines entries;
  for (const auto& [key, value] : properties) {
    entries.push_back(fmt::format("  {}={}", quote_string(key), quote_string(printable_value(key, value))));
  }
  return entries.empty() ? "" : fmt::format("\n{} (\n{})", clause, join(entries, ",\n"));
}

Result run(State& state, const hiveql::ShowTable& show) {
  const Table table = as_shown(state, show.table);
  if (show.part == hiveql::ShowTable::Part::TableProperties) {
    std::vector<Lines> rows;
    for (const auto& [key, value] : table.properties) {
      if (show.only.value_or(key) == key) rows.push_back({key, printable_value(key, value)});
    }
    return text_result({"prpt_name", "prpt_value"}, std::move(rows));
  }
  Lines lines;
  if (show.part == hiveql::ShowTable::Part::Definition) {
    refuse_unreadable(table, show.table.position);
    const std::string text = definition(table.id == 0 && table.database == Topics::kDatabase ? to_keep(table) : table);
    for (const std::string_view line : split(text, '\n')) lines.emplace_back(line);
    return document_result("createtab_stmt", lines);
  }
  for (const catalog::Column& column : visible_columns(state, table)) lines.push_back(column.name);
  keep_matching(lines, show.only);
  std::ranges::transform(lines, lines.begin(), padded);
  return line_result("field", lines);
}

Result run(State& state, const hiveql::DescribeTable& describe) {
  const Table table = as_shown(state, describe.table);
  auto partition = describe.partition.empty()
                       ? std::nullopt
                       : std::optional(PartitionClause(state, table, describe.partition).registered());
  if (partition && hides_statistics(state, table)) partition->statistics.clear();
  const Lines headings{"col_name", "data_type", "comment"};
  std::vector<catalog::Column> columns = visible_columns(state, table);
  Description description;
  if (!describe.column.empty()) {
    std::erase_if(columns, [&](const catalog::Column& column) { return column.name != describe.column; });
    if (columns.empty()) {
      throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no column `{}`", table.name, describe.column));
    }
    description.columns(columns);
    return text_result(headings, std::move(description.rows));
  }

  const auto is_key = [&](const catalog::Column& column) {
    return std::ranges::count(table.partition_keys, column.name, &catalog::Column::name) > 0;
  };
  const std::vector keys(std::ranges::find_if(columns, is_key), columns.end());
  if (describe.detail == Detail::Formatted) {
    description.column_headings();
    columns.resize(columns.size() - keys.size());
  }
  description.columns(columns);
  if (!keys.empty()) {
    description.section("Partition Information");
    description.column_headings();
    description.columns(keys);
  }
  if (describe.detail == Detail::Formatted) {
    description.formatted(table, partition);
    describe_rights(state, table, description);
  }
  std::vector<Lines>& rows = description.rows;
  if (describe.detail == Detail::Extended) {
    const std::string location = partition ? folder_of(table, *partition) : table.location;
    rows.insert(rows.end(), {{}, {"Detailed Table Information", details(table, location)}});
  }
  if (describe.detail != Detail::Plain && table.kind == Table::Kind::Topic && !state.access.is_restricted(table)) {
    rows.push_back({"StorageHandlerInfo"});
    for (std::string& line : partitions(state, table)) rows.push_back({std::move(line)});
  }
  return text_result(headings, std::move(rows));
}

}  // namespace dipper::session

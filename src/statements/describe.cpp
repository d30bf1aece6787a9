// Shows one table: DESCRIBE, SHOW CREATE TABLE, SHOW COLUMNS and SHOW TBLPROPERTIES.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "lake/partition_format.h"
#include "lake/partition_name.h"
#include "metastore/definitions.h"
#include "statements/statements.h"
#include "storage/path.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/partition_clause.h"
#include "tables/iceberg/binding.h"
#include "tables/iceberg/definition.h"
#include "tables/iceberg/partitioning.h"
#include "tables/path/path_table.h"
#include "tables/policy/grants.h"

namespace dipper::statements {
namespace {

using catalog::Table;
using hiveql::quote_name;
using hiveql::quote_string;
using metastore::table_type;
using Lines = std::vector<std::string>;
using Detail = hiveql::DescribeTable::Detail;

/// The columns that `*` gives, with their types as DESCRIBE spells them.
std::vector<catalog::Column> visible_columns(const CatalogScope& scope, const Table& table) {
  const std::vector<catalog::Column> declared = metastore::columns_and_keys(table);
  std::vector<catalog::Column> columns;
  std::vector<Field> fields = visible_fields(scope, table);
  scope.policies.keep_readable(table, fields);
  for (const Field& field : fields) {
    const auto stored = std::ranges::find(declared, field.name, &catalog::Column::name);
    std::string comment = stored != declared.end() ? stored->comment : "";
    const bool is_as_declared =
        has(table, Capability::Folders) && stored != declared.end() && hiveql::parse_type(stored->type) == field.type;
    columns.push_back({field.name, (is_as_declared ? tables::definitions_of({*stored})[0].type : field.type).name(),
                       comment.empty() && has(table, Capability::Offsets) ? "from deserializer" : comment});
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

std::string table_name(const Table& table) {
  return hiveql::print(
      hiveql::TableName{table.database == catalog::kDefaultDatabase ? "" : table.database, table.name});
}

std::string column_path(const hiveql::PartitionTransform& transform) {
  Lines names;
  std::ranges::transform(transform.column, std::back_inserter(names), quote_name);
  return join(names, ".");
}

/// It leaves `metadata_location` out, since a second table with that property would fork the first.
std::string iceberg_definition(Table table, const iceberg::TableMetadata& metadata) {
  for (const hiveql::ColumnDefinition& column : tables::column_definitions(metadata)) {
    if (column.not_null) std::ranges::find(table.columns, column.name, &catalog::Column::name)->type += " NOT NULL";
  }
  Lines fields;
  for (const hiveql::PartitionTransform& each : tables::spec_transforms(metadata)) {
    const std::string size = each.size > 0 ? fmt::format("{}, ", each.size) : "";
    fields.push_back(each.transform == "identity" ? column_path(each)
                                                  : fmt::format("{}({}{})", each.transform, size, column_path(each)));
  }
  std::erase_if(table.properties, [](const auto& entry) {
    return tables::home_of_property(entry.first) == tables::PropertyHome::Derived &&
           entry.first != tables::kFormatVersionProperty;
  });
  return fmt::format("CREATE EXTERNAL TABLE {}{}{}{}\nSTORED BY ICEBERG\nLOCATION {}{}", table_name(table),
                     column_list(table.columns, true), comment_clause("\n", table.comment),
                     fields.empty() ? "" : fmt::format("\nPARTITIONED BY SPEC ({})", join(fields, ", ")),
                     quote_string(metadata.location), property_list("TBLPROPERTIES", table.properties));
}

std::string definition(const CatalogScope& scope, const Table& table) {
  if (has(table, Capability::Snapshots)) return iceberg_definition(table, *tables::metadata_of(scope, table));
  const bool is_view = has(table, Capability::Query);
  const lake::StorageFormat& format = lake::storage_format_of(table.serde, table.input_format);
  const std::string_view handler = tables::kind_of(table).storage_handler;
  std::string text =
      fmt::format("CREATE {}{}{} {}{}{}", table.temporary ? "TEMPORARY " : "",
                  table.external || !handler.empty() ? "EXTERNAL " : "", is_view ? "VIEW" : "TABLE", table_name(table),
                  column_list(table.columns, !is_view), comment_clause("\n", table.comment));
  if (!handler.empty()) text += fmt::format("\nSTORED BY '{}'", handler);
  if (!table.partition_keys.empty()) text += "\nPARTITIONED BY " + column_list(table.partition_keys, true);
  if (!table.buckets.empty()) text += "\n" + table.buckets;
  if (!table.serde.empty() && format.takes_row_format()) text += "\nROW FORMAT SERDE " + quote_string(table.serde);
  text += property_list("WITH SERDEPROPERTIES", table.serde_properties);
  if (has(table, Capability::Folders)) text += fmt::format("\nSTORED AS {}", format.stored_as);
  if (has(table, Capability::Folders) && (table.external || !table.temporary)) {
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

/// DESCRIBE's rows. As in Hive, each cell is padded, and a heading's other cells hold a space.
class Description {
 public:
  void columns(const std::vector<catalog::Column>& listed) {
    for (const auto& [name, type, comment] : listed) rows.push_back({padded(name), padded(type), padded(comment)});
  }
  void column_headings() { rows.push_back({"# " + padded("col_name"), padded("data_type"), padded("comment")}); }
  void section(const std::string& title) { rows.insert(rows.end(), {{"", " ", " "}, {"# " + title, " ", " "}}); }

  /// As in Hive, each is such as `BUCKET[16]`.
  void transforms(const std::vector<hiveql::PartitionTransform>& spec) {
    if (spec.empty()) return;
    section("Partition Transform Information");
    rows.push_back({"# " + padded("col_name"), padded("transform_type"), " "});
    for (const hiveql::PartitionTransform& each : spec) {
      const std::string size = each.size > 0 ? fmt::format("[{}]", each.size) : "";
      rows.push_back({padded(join(each.column, ".")), padded(upper(each.transform) + size), " "});
    }
  }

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
      field("Location", storage::uri(partition ? tables::folder_of(table, *partition) : table.location));
    }
    if (!partition) field("Table Type", table_type(table));
    Properties properties = partition ? partition->statistics : table.properties;
    if (!partition && !table.comment.empty()) properties.emplace("comment", table.comment);
    if (const std::string_view handler = tables::kind_of(table).storage_handler; !partition && !handler.empty()) {
      properties.emplace("storage_handler", handler);
    }
    parameters(partition ? "Partition Parameters" : "Table Parameters", properties);
    section(has(table, Capability::Query) ? "View Information" : "Storage Information");
    field("Original Query", table.query);
    const Table stored_as = partition ? lake::with_format(table, partition->format) : table;
    field("SerDe Library", stored_as.serde);
    field("InputFormat", stored_as.input_format);
    field("Buckets", table.buckets);
    parameters("Storage Desc Params", stored_as.serde_properties);
  }

  std::vector<Lines> rows;
};

/// ANALYZE's counts would tell how many rows a filter hides.
bool hides_statistics(const CatalogScope& scope, const Table& table) {
  return (has(table, Capability::Folders) || has(table, Capability::Snapshots)) && scope.policies.is_restricted(table);
}

Table as_shown(const CatalogScope& scope, const Table& stored) {
  Table table = tables::with_metadata(scope, stored);
  if (hides_statistics(scope, table)) metastore::erase_statistics(table.properties);
  return table;
}

Result metadata_table(const ReadScope& scope, const hiveql::DescribeTable& describe) {
  if (describe.detail != Detail::Plain || !describe.partition.empty() || !describe.column.empty()) {
    throw Error(ErrorCode::Unsupported, "a metadata table takes only a plain DESCRIBE", describe.table.position);
  }
  const engine::TableMeaning meaning = scope.binder.table(describe.table, scope.context.database, nullptr);
  std::vector<catalog::Column> columns;
  for (const auto& [name, type] : std::get<engine::FileTable>(meaning).rows->layout().columns) {
    columns.push_back({name, type.name()});
  }
  Description description;
  description.columns(columns);
  return execution::text_result({"col_name", "data_type", "comment"}, std::move(description.rows));
}

/// A mask can hold a salt, so only those who could change it see it.
void describe_rights(const CatalogScope& scope, const Table& table, Description& description) {
  if (table.temporary || table.id == 0) return;
  const std::string owner = owner_of(scope, catalog::table_object(table.id));
  const std::vector<catalog::Mask> masks =
      scope.access.allows(Right::Alter, table) ? scope.catalog.masks().list(table.id) : std::vector<catalog::Mask>();
  if (owner.empty() && masks.empty()) return;
  description.section("Access");
  description.field("Owner", owner);
  for (const catalog::Mask& mask : masks) {
    description.field(mask.column.empty() ? "Row Filter" : "Mask of " + mask.column,
                      mask.expression + (mask.except.empty() ? "" : " EXCEPT " + join(mask.except, ", ")));
  }
}

}  // namespace

std::string property_list(std::string_view clause, const Properties& properties) {
  Lines entries;
  for (const auto& [key, value] : properties) {
    entries.push_back(fmt::format("  {}={}", quote_string(key), quote_string(printable_value(key, value))));
  }
  return entries.empty() ? "" : fmt::format("\n{} (\n{})", clause, join(entries, ",\n"));
}

Result run(const CatalogScope& scope, const hiveql::ShowTable& show) {
  // Whoever mends a table needs this property, even if the file that it names cannot be read.
  const Table stored = scope.names.require_readable(show.table);
  const bool wants_pointer = show.part == hiveql::ShowTable::Part::TableProperties &&
                             show.only == catalog::kMetadataLocation &&
                             stored.properties.contains(catalog::kMetadataLocation);
  const Table table = wants_pointer ? stored : as_shown(scope, stored);
  if (show.part == hiveql::ShowTable::Part::TableProperties) {
    std::vector<Lines> rows;
    for (const auto& [key, value] : table.properties) {
      if (show.only.value_or(key) == key) rows.push_back({key, printable_value(key, value)});
    }
    return execution::text_result({"prpt_name", "prpt_value"}, std::move(rows));
  }
  Lines lines;
  if (show.part == hiveql::ShowTable::Part::Definition) {
    tables::refuse_unreadable(table, show.table.position);
    const std::string text =
        definition(scope, table.id == 0 && table.database == tables::Topics::kDatabase ? to_keep(table) : table);
    for (const std::string_view line : split(text, '\n')) lines.emplace_back(line);
    return execution::document_result("createtab_stmt", lines);
  }
  for (const catalog::Column& column : visible_columns(scope, table)) lines.push_back(column.name);
  keep_matching(lines, show.only);
  std::ranges::transform(lines, lines.begin(), padded);
  return execution::line_result("field", lines);
}

Result run(const ReadScope& scope, const hiveql::DescribeTable& describe) {
  if (tables::described_table(scope, describe.table, /*is_for_definer=*/false)) return metadata_table(scope, describe);
  if (describe.table.is_path() && !describe.partition.empty()) {
    throw Error(ErrorCode::Unsupported, "DESCRIBE of a path takes no PARTITION", Hint{"name the partition's folder"});
  }
  const Table table = describe.table.is_path() ? tables::table_at_path(scope, describe.table).definition
                                               : as_shown(scope, scope.names.require_readable(describe.table));
  if (!describe.partition.empty() && has(table, Capability::Snapshots)) {
    require(table, Capability::Folders, "PARTITION clause", describe.table.position);
  }
  auto partition = describe.partition.empty()
                       ? std::nullopt
                       : std::optional(tables::PartitionClause(scope, table, describe.partition).registered());
  if (partition && hides_statistics(scope, table)) partition->statistics.clear();
  const Lines headings{"col_name", "data_type", "comment"};
  std::vector<catalog::Column> columns = visible_columns(scope, table);
  Description description;
  if (!describe.column.empty()) {
    std::erase_if(columns, [&](const catalog::Column& column) { return column.name != describe.column; });
    if (columns.empty()) {
      throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no column `{}`", table.name, describe.column));
    }
    description.columns(columns);
    return execution::text_result(headings, std::move(description.rows));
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
  if (has(table, Capability::Snapshots)) {
    std::vector<hiveql::PartitionTransform> spec = tables::spec_transforms(*tables::metadata_of(scope, table));
    std::erase_if(spec, [&](const auto& each) {
      return std::ranges::count(columns, each.column[0], &catalog::Column::name) == 0;
    });
    description.transforms(spec);
  }
  if (describe.detail == Detail::Formatted) {
    description.formatted(table, partition);
    describe_rights(scope, table, description);
  }
  std::vector<Lines>& rows = description.rows;
  if (describe.detail == Detail::Extended) {
    const std::string location = partition ? tables::folder_of(table, *partition) : table.location;
    rows.insert(rows.end(), {{}, {"Detailed Table Information", details(table, location)}});
  }
  if (describe.detail != Detail::Plain && has(table, Capability::Offsets) && !scope.policies.is_restricted(table)) {
    rows.push_back({"StorageHandlerInfo"});
    for (std::string& line : tables::kind_of(table).source(scope, table)->storage_details(scope)) {
      rows.push_back({std::move(line)});
    }
  }
  return execution::text_result(headings, std::move(rows));
}

}  // namespace dipper::statements

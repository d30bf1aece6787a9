// From a metastore's objects to definitions. writing.cpp has the way back.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "lake/partition_format.h"
#include "lake/partition_name.h"
#include "lake/storage_format.h"
#include "metastore/definitions.h"
#include "metastore/spark_schema.h"
#include "storage/path.h"

namespace dipper::metastore {
namespace {

using catalog::Column;
using catalog::Table;

bool says(const Properties& parameters, std::string_view key) {
  return equals_ignoring_case(text_setting(parameters, key), "true");
}

/// One in a store that Dipper cannot reach stays as it is, and is refused when it is used.
std::string location_from(const std::string& text) try {
  return text.empty() ? text : storage::locate(text);
} catch (const Error&) {
  return text;
}

/// A metastore does not quote the names of a struct's fields.
std::string with_quoted_fields(std::string_view type) {
  std::string quoted;
  for (std::size_t start = 0; start < type.size();) {
    const std::size_t end = std::min(type.find_first_of(":<>,`", start), type.size() - 1);
    const std::string_view part = type.substr(start, end - start);
    const std::size_t last = type[end] == '`' ? std::min(type.find('`', end + 1), type.size() - 1) : end;
    quoted += type[end] == ':' && !trim(part).empty() ? hiveql::quote_name(trim(part)) : part;
    quoted += type.substr(end, last + 1 - end);
    start = last + 1;
  }
  return quoted;
}

/// A type that Dipper lacks makes the table unreadable.
std::vector<Column> checked(std::vector<Column> columns, Table& table) {
  for (Column& column : columns) {
    column.name = lower(column.name);
    if (column.comment == "from deserializer") column.comment.clear();
    try {
      column.type = hiveql::print(hiveql::parse_type(with_quoted_fields(column.type), hiveql::FieldNames::AsWritten));
    } catch (const Error&) {
      table.unreadable = fmt::format("a table whose column `{}` has the type {}", column.name, excerpt(column.type));
      column.type = "binary";
    }
  }
  return columns;
}

std::vector<Column> columns_from(const Records& records) {
  std::vector<Column> columns;
  for (const Record& record : records) {
    columns.push_back({record[wire::column::kName], record[wire::column::kType], record[wire::column::kComment]});
  }
  return columns;
}

/// What to call a table in a format that Dipper cannot read. Empty if Dipper can read the format.
std::string foreign_format(const std::string& input, const std::string& serde) {
  constexpr auto kFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"RCFile", "an RCFile table"},
      {"Hoodie", "a Hudi table"},
  });
  for (const auto& [mark, name] : kFormats) {
    if (input.find(mark) != std::string::npos) return std::string(name);
  }
  const lake::StorageFormat* format = lake::find_storage_format(input);
  const bool is_known =
      format != nullptr && input.ends_with(format->input_format.substr(format->input_format.rfind('.')));
  if (is_known && std::ranges::count(format->serdes, serde) > 0) return "";
  return is_known && format->takes_row_format() ? "a table with the SerDe " + excerpt(serde)
                                                : "a table with the input format " + excerpt(input);
}

/// A storage descriptor's format, without the SerDe's properties.
catalog::PartitionFormat format_in(const Record& files) {
  const std::string input = files[wire::storage::kInputFormat];
  catalog::PartitionFormat format{.serde = files[wire::storage::kSerde][wire::serde::kLibrary]};
  format.unreadable = foreign_format(input, format.serde);
  const bool is_sequence =
      format.unreadable.empty() && lake::find_storage_format(input)->input_format == lake::kSequenceInputFormat;
  if (format.unreadable.empty() && !is_sequence) return format;
  format.input_format = is_sequence ? std::string(lake::kSequenceInputFormat) : input;
  format.output_format = files[wire::storage::kOutputFormat];
  return format;
}

/// As in Hive, a partition's SerDe properties lie over its table's.
Properties serde_properties_of(Properties own, const Table& table) {
  // Hive fills this in, and it only names the separator where nothing else does.
  constexpr const char* kFallbackKey = "serialization.format";
  if (own.contains("field.delim") || find_property(own, kFallbackKey) == "1") own.erase(kFallbackKey);
  std::erase_if(own,
                [&](const auto& entry) { return entry.first == "path" || table.properties.contains(entry.first); });
  own.insert(table.serde_properties.begin(), table.serde_properties.end());
  return own;
}

void read_files(const Record& record, Table& table) {
  const Record files = record[wire::table::kStorage];
  const Properties& parameters = table.properties;
  const std::string provider = lower(text_setting(parameters, "spark.sql.sources.provider", "hive"));
  table.kind = Table::Kind::Files;
  table.serde = files[wire::storage::kSerde][wire::serde::kLibrary];
  table.location = location_from(files[wire::storage::kLocation]);
  // Hive 4 keeps a managed table that is not transactional as an external one that owns its files.
  table.external = record[wire::table::kType] == "EXTERNAL_TABLE" &&
                   !(says(parameters, "TRANSLATED_TO_EXTERNAL") && says(parameters, "external.table.purge"));
  const catalog::PartitionFormat stored = format_in(files);
  std::string foreign = stored.unreadable;
  if (provider == "hive" && foreign.empty()) {
    table.input_format = stored.input_format;
    table.output_format = stored.output_format;
  }
  if (provider != "hive") {
    // Where Hive could not hold Spark's table, its location and its format are only stand-ins.
    if (const auto path = table.serde_properties.extract("path")) table.location = location_from(path.mapped());
    const std::span formats = lake::storage_formats();
    const auto format = std::ranges::find(formats, provider, &lake::StorageFormat::spark_provider);
    foreign = format != formats.end() ? "" : fmt::format("a table of Spark's format {}", excerpt(provider));
    if (foreign.empty()) table.serde = format->serdes[0];
  }
  if (says(parameters, "transactional")) foreign = "a transactional table";
  if (record[wire::table::kType] == "MATERIALIZED_VIEW") foreign = "a materialized view";
  if (const auto handler = find_property(parameters, "storage_handler")) {
    foreign = "a table of the handler " + excerpt(*handler);
  }
  if (const auto type = find_property(parameters, "table_type")) foreign = "a table of the type " + excerpt(*type);
  if (!foreign.empty()) table.unreadable = foreign;
  if (!table.unreadable.empty()) {
    table.input_format = files[wire::storage::kInputFormat];
    table.output_format = files[wire::storage::kOutputFormat];
  }
  if (files[wire::storage::kBuckets] > 0 || parameters.contains("spark.sql.sources.schema.numBuckets")) {
    table.unwritable = "a bucketed table";
  }
  if (auto clause = table.properties.extract("dipper.buckets")) table.buckets = clause.mapped();
}

void read_topic(Table& table) {
  constexpr std::array kOwn{"__key", "__partition", "__offset", "__timestamp"};
  table.kind = Table::Kind::Topic;
  std::erase_if(table.columns, [&](const Column& column) { return std::ranges::count(kOwn, column.name) > 0; });
  table.properties.erase("storage_handler");
  erase_statistics(table.properties);
}

bool is_iceberg(const Properties& parameters) {
  return equals_ignoring_case(text_setting(parameters, "table_type"), "iceberg") ||
         find_property(parameters, "storage_handler") == kIcebergHandler;
}

/// The columns are only a copy, so a type that Dipper lacks is refused when the metadata is read.
void read_iceberg(const Record& record, Table& table) {
  table.kind = Table::Kind::Iceberg;
  table.location = location_from(record[wire::table::kStorage][wire::storage::kLocation]);
  table.external = true;
  table.unreadable.clear();
  std::ranges::move(std::exchange(table.partition_keys, {}), std::back_inserter(table.columns));
  table.properties.erase("storage_handler");
  table.serde_properties.clear();
}

void read_view(const Record& record, Table& table) {
  table.kind = Table::Kind::View;
  table.query = record[wire::table::kExpandedQuery];
  if (table.query.empty()) table.query = record[wire::table::kOriginalQuery];
  // Hive qualifies the query's names, and Spark notes their database.
  table.query_database = lower(text_setting(table.properties, "view.catalogAndNamespace.part.1", table.database));
  // An empty name would lend the rights of the home folder's owner.
  table.definer = record[wire::table::kOwner].empty() ? "nobody" : record[wire::table::kOwner];
  std::ranges::move(std::exchange(table.partition_keys, {}), std::back_inserter(table.columns));
  table.serde_properties.clear();
}

}  // namespace

bool is_statistic(std::string_view key) {
  constexpr std::array kKeys{"numFiles",  "numFilesErasureCoded", "numRows", "rawDataSize",
                             "totalSize", "COLUMN_STATS_ACCURATE"};
  return std::ranges::count(kKeys, key) > 0 || key.starts_with("spark.sql.statistics.");
}

bool erase_statistics(Properties& parameters) {
  return std::erase_if(parameters, [](const auto& entry) { return is_statistic(entry.first); }) > 0;
}

bool has_more_than_files(const Table& table) {
  const Properties& parameters = table.properties;
  return !table.unreadable.empty() && (says(parameters, "transactional") || parameters.contains("storage_handler") ||
                                       parameters.contains("table_type") || table.unreadable.ends_with(" view"));
}

catalog::Database database_from(const Record& record) {
  return {lower(record[wire::database::kName]), record[wire::database::kComment], record[wire::database::kParameters],
          location_from(record[wire::database::kLocation])};
}

Table table_from(const Record& record) {
  const Record files = record[wire::table::kStorage];
  Table table{.database = lower(record[wire::table::kDatabase]),
              .name = lower(record[wire::table::kName]),
              .properties = record[wire::table::kParameters],
              .serde_properties = files[wire::storage::kSerde][wire::serde::kParameters]};
  table.partition_keys = checked(columns_from(record[wire::table::kKeys]), table);
  const bool is_sparks = lower(text_setting(table.properties, "spark.sql.sources.provider", "hive")) != "hive";
  const auto sparks =
      is_sparks || record[wire::table::kType] == "VIRTUAL_VIEW" ? spark_columns(table.properties) : std::nullopt;
  table.columns = checked(sparks.value_or(columns_from(files[wire::storage::kColumns])), table);
  std::erase_if(table.columns, [&](const Column& column) {
    return std::ranges::count(table.partition_keys, column.name, &Column::name) > 0;
  });
  if (auto comment = table.properties.extract("comment")) table.comment = comment.mapped();
  for (const char* key :
       {"EXTERNAL", "bucketing_version", "last_modified_by", "last_modified_time", "transient_lastDdlTime"}) {
    table.properties.erase(key);
  }
  if (find_property(table.serde_properties, "serialization.format") == "1") {
    table.serde_properties.erase("serialization.format");
  }

  if (record[wire::table::kType] == "VIRTUAL_VIEW") {
    read_view(record, table);
  } else if (find_property(table.properties, "storage_handler") == kKafkaHandler) {
    read_topic(table);
  } else if (is_iceberg(table.properties)) {
    read_iceberg(record, table);
  } else {
    read_files(record, table);
  }
  return table;
}

catalog::Partition partition_from(const Record& record, const Table& table) {
  const Names values = record[wire::partition::kValues];
  if (values.size() != table.partition_keys.size() || values.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("a partition of `{}` has {} values for {} keys", table.name,
                                                        values.size(), table.partition_keys.size()));
  }
  std::vector<Field> keys;
  for (const Column& key : table.partition_keys) keys.push_back({key.name});
  const Record files = record[wire::partition::kStorage];
  catalog::Partition partition{lake::partition_name(keys, values), location_from(files[wire::storage::kLocation]),
                               record[wire::partition::kParameters]};
  if (partition.location == storage::child(table.location, partition.name)) partition.location.clear();
  std::erase_if(partition.statistics, [](const auto& entry) { return !is_statistic(entry.first); });

  // Spark reads all of its own tables' partitions in the table's format, but Hive each in its own.
  if (table.properties.contains("spark.sql.sources.provider") || !files.has(wire::storage::kSerde.id)) return partition;
  catalog::PartitionFormat format = format_in(files);
  format.serde_properties = serde_properties_of(files[wire::storage::kSerde][wire::serde::kParameters], table);
  // A table may be unreadable for another reason than its format, and its partitions then share that reason.
  const bool is_as_unreadable = !table.unreadable.empty() && format.serde == table.serde;
  if (!is_as_unreadable) partition.format = lake::unless_tables(std::move(format), table);
  return partition;
}

}  // namespace dipper::metastore

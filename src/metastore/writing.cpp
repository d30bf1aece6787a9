// From definitions to a metastore's objects. reading.cpp has the way back.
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

Records records_of(const std::vector<catalog::Column>& columns) {
  Records records;
  for (const auto& [name, type, comment] : columns) {
    records.push_back(Record::with(name, hiveql::parse_type(type, hiveql::FieldNames::AsWritten).name()));
    if (!comment.empty()) records.back().set(wire::column::kComment, comment);
  }
  return records;
}

/// Hive 2 and 3 refuse the name of this type, and no engine takes an Iceberg table's types from the metastore.
std::vector<catalog::Column> listed_columns(const catalog::Table& table) {
  std::vector<catalog::Column> columns = table.columns;
  if (table.kind != catalog::Table::Kind::Iceberg) return columns;
  for (catalog::Column& column : columns) {
    column.type = filled(column.type, hiveql::print(Type(Kind::Instant)), "timestamp");
  }
  return columns;
}

void apply_difference(Properties& values, const Properties& before, const Properties& after) {
  std::erase_if(values,
                [&](const auto& entry) { return before.contains(entry.first) && !after.contains(entry.first); });
  for (const auto& [key, value] : after) {
    if (find_property(before, key) != value) values[key] = value;
  }
}

/// With those that stand for other members of the definition.
Properties all_parameters(const catalog::Table& table) {
  Properties parameters = table.properties;
  // Dipper takes Hive's DDL with these, but its files are not those of a transactional table.
  if (table.unreadable.empty()) {
    std::erase_if(parameters, [](const auto& entry) { return entry.first.starts_with("transactional"); });
  }
  if (!table.comment.empty()) parameters["comment"] = table.comment;
  if (!table.buckets.empty()) parameters["dipper.buckets"] = table.buckets;
  if (table.kind == catalog::Table::Kind::Topic) parameters["storage_handler"] = kKafkaHandler;
  if (table.kind == catalog::Table::Kind::Iceberg) {
    parameters.insert(
        {{"storage_handler", std::string(kIcebergHandler)}, {"table_type", "ICEBERG"}, {"EXTERNAL", "TRUE"}});
    return parameters;
  }
  // A user who makes Hive 4's managed table external means its files to outlive it.
  if (table.external && parameters.erase("TRANSLATED_TO_EXTERNAL") > 0) parameters.erase("external.table.purge");
  if (table.external || table.kind == catalog::Table::Kind::Topic || parameters.contains("TRANSLATED_TO_EXTERNAL")) {
    parameters["EXTERNAL"] = "TRUE";
  }
  return parameters;
}

/// The input format, the output format and the SerDe.
std::array<std::string, 3> classes_of(const catalog::Table& table) {
  const std::string hive = "org.apache.hadoop.hive.";
  if (table.kind == catalog::Table::Kind::Topic) {
    return {hive + "kafka.KafkaInputFormat", hive + "kafka.KafkaOutputFormat", hive + "kafka.KafkaSerDe"};
  }
  if (table.kind == catalog::Table::Kind::Iceberg) {
    const std::string classes = "org.apache.iceberg.mr.hive.HiveIceberg";
    return {classes + "InputFormat", classes + "OutputFormat", std::string(kIcebergSerde)};
  }
  if (!table.input_format.empty()) return {table.input_format, table.output_format, table.serde};
  const lake::StorageFormat& format = lake::storage_format_of(table.serde);
  return {std::string(format.input_format), std::string(format.output_format), table.serde};
}

/// Gives a storage descriptor the table's input format, output format and SerDe class.
void set_classes(Record& files, const catalog::Table& table) {
  const auto [input, output, library] = classes_of(table);
  Record serde = files[wire::storage::kSerde];
  if (!library.empty()) serde.set(wire::serde::kLibrary, library);
  files.set(wire::storage::kInputFormat, input).set(wire::storage::kOutputFormat, output);
  files.set(wire::storage::kSerde, serde);
}

std::string folder_uri(const catalog::Partition& partition, const catalog::Table& table) {
  return storage::uri(partition.location.empty() ? storage::child(table.location, partition.name) : partition.location);
}

}  // namespace

std::vector<catalog::Column> columns_and_keys(const catalog::Table& table) {
  std::vector<catalog::Column> all = table.columns;
  std::ranges::copy(table.partition_keys, std::back_inserter(all));
  return all;
}

std::string table_type(const catalog::Table& table) {
  if (table.kind == catalog::Table::Kind::View) return "VIRTUAL_VIEW";
  return table.external || table.kind == catalog::Table::Kind::Topic ? "EXTERNAL_TABLE" : "MANAGED_TABLE";
}

Record revised(Record record, const catalog::Database& database) {
  record.set(wire::database::kName, database.name).set(wire::database::kParameters, database.properties);
  if (!database.comment.empty()) record.set(wire::database::kComment, database.comment);
  if (!database.location.empty()) record.set(wire::database::kLocation, storage::uri(database.location));
  return record;
}

Record record_of(const catalog::Table& table, const std::string& owner) {
  Record files;
  set_classes(files, table);
  files.set(wire::storage::kBuckets, -1).set(wire::storage::kBucketColumns, {}).set(wire::storage::kSortColumns, {});
  files.set(wire::storage::kColumns, {}).set(wire::storage::kParameters, {});
  Record record;
  record.set(wire::table::kOwner, owner).set(wire::table::kStorage, files);
  record.set(wire::table::kKeys, records_of(table.partition_keys));
  return revised(std::move(record), {.kind = catalog::Table::Kind::Files}, table);
}

Record revised(Record record, const catalog::Table& before, const catalog::Table& after) {
  Record files = record[wire::table::kStorage];
  if (after.serde != before.serde || after.input_format != before.input_format) set_classes(files, after);
  Record serde = files[wire::storage::kSerde];
  Properties parameters = record[wire::table::kParameters];
  Properties serde_parameters = serde[wire::serde::kParameters];
  apply_difference(parameters, all_parameters(before), all_parameters(after));
  apply_difference(serde_parameters, before.serde_properties, after.serde_properties);
  parameters.erase("transient_lastDdlTime");  // The metastore then notes the time of this change.

  if (after.columns != before.columns) {
    // Spark's stand-in for columns that Hive cannot hold stays.
    const Records listed = files[wire::storage::kColumns];
    const bool stands_in = listed.size() == 1 && listed[0][wire::column::kName] == "col" &&
                           std::ranges::count(before.columns, "col", &catalog::Column::name) == 0;
    if (!stands_in) files.set(wire::storage::kColumns, records_of(listed_columns(after)));
    if (after.unreadable.empty()) update_spark_columns(parameters, columns_and_keys(after));
  }
  if (after.location != before.location) {
    files.set(wire::storage::kLocation, storage::uri(after.location));
    if (parameters.contains("spark.sql.sources.provider")) serde_parameters["path"] = storage::uri(after.location);
  }
  if (after.query != before.query) {
    record.set(wire::table::kOriginalQuery, after.query).set(wire::table::kExpandedQuery, after.query);
    // Any other home folder takes the owner for the one whose rights the view lends.
    if (!after.definer.empty()) record.set(wire::table::kOwner, after.definer);
  }
  std::string type = upper(text_setting(parameters, "EXTERNAL")) == "TRUE" ? "EXTERNAL_TABLE" : "MANAGED_TABLE";
  if (after.kind == catalog::Table::Kind::View) type = "VIRTUAL_VIEW";
  files.set(wire::storage::kSerde, serde.set(wire::serde::kParameters, serde_parameters));
  record.set(wire::table::kName, after.name).set(wire::table::kDatabase, after.database).set(wire::table::kType, type);
  return record.set(wire::table::kStorage, files).set(wire::table::kParameters, parameters);
}

Record record_of(const catalog::Partition& partition, const catalog::Table& table, const Record& table_record) {
  Record record = Record::with(lake::partition_values(partition.name), table.database, table.name);
  record.set(wire::partition::kStorage, table_record[wire::table::kStorage].set(wire::storage::kLocation, ""));
  return revised(std::move(record), partition, table);
}

Record revised(Record record, const catalog::Partition& partition, const catalog::Table& table) {
  Properties parameters = record[wire::partition::kParameters];
  parameters.erase("transient_lastDdlTime");
  erase_statistics(parameters);
  parameters.merge(Properties(partition.statistics));
  Record files = record[wire::partition::kStorage];
  const catalog::Partition stored = partition_from(record, table);
  // A store has several spellings, and the one that is there stays.
  if (files[wire::storage::kLocation].empty() || stored.location != partition.location) {
    files.set(wire::storage::kLocation, folder_uri(partition, table));
  }
  if (stored.format != partition.format) {
    const catalog::Table stored_as = lake::with_format(table, partition.format);
    set_classes(files, stored_as);
    Record serde = files[wire::storage::kSerde];
    files.set(wire::storage::kSerde, serde.set(wire::serde::kParameters, stored_as.serde_properties));
  }
  return record.set(wire::partition::kStorage, files).set(wire::partition::kParameters, parameters);
}

}  // namespace dipper::metastore

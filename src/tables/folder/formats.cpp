#include "tables/folder/formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/files/format.h"
#include "formats/avro/avro.h"
#include "formats/schema/location.h"
#include "hiveql/printer.h"
#include "lake/partition_format.h"
#include "storage/path.h"
#include "tables/definitions.h"
#include "tables/folder/file_tables.h"
#include "tables/transaction.h"

namespace dipper::tables {
namespace {

using catalog::Table;

/// For files that exist, or that another program writes.
void describe_files(const hiveql::FileFormat& clauses, bool has_location, Table& table) {
  const lake::StorageFormat* format = lake::find_storage_format(clauses.stored_as);
  const bool is_sequence = format != nullptr && format->input_format == lake::kSequenceInputFormat;
  hiveql::FileFormat of_rows = clauses;
  if (is_sequence) of_rows.stored_as = "textfile";
  table.serde = engine::choose_serde(of_rows, has_location, /*external=*/true, ignore_notice);
  table.input_format = is_sequence ? format->input_format : "";
  table.output_format = is_sequence ? format->output_format : "";
  if (is_sequence && !lake::storage_format_of(table.serde).takes_row_format()) {
    throw Error(ErrorCode::InvalidArgument, "a SequenceFile table takes only the SerDes of text",
                Hint{"leave out STORED AS SEQUENCEFILE"});
  }
}

}  // namespace

void choose_format(const CatalogScope& scope, const hiveql::FileFormat& clauses, bool has_location, Table& table) {
  if (table.external) {
    if (table.serde.empty()) describe_files(clauses, has_location, table);
    return;
  }
  if (!table.serde.empty() && table.input_format.empty()) return;
  const hiveql::FileFormat wanted = table.serde.empty() ? clauses : hiveql::FileFormat{.stored_as = table.input_format};
  table.serde = engine::choose_serde(wanted, has_location, /*external=*/false, scope.context.notice);
  table.input_format.clear();
  table.output_format.clear();
}

void change_format(const hiveql::FileFormat& clauses, Table& table) {
  if (table.properties.contains("spark.sql.sources.provider")) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("`{}` is one of Spark's own tables, which keep one format", table.name),
                Hint{"copy its rows to a new table"});
  }
  for (const auto& [key, value] : clauses.serde_properties) table.serde_properties[key] = value;
  if (clauses.stored_as.empty() && clauses.serde.empty()) return;
  hiveql::FileFormat whole = clauses;
  // Another SerDe of text reads the same kind of file.
  if (whole.stored_as.empty() && lake::storage_format_of(whole.serde).takes_row_format()) {
    whole.stored_as = table.input_format;
  }
  describe_files(whole, /*has_location=*/true, table);
  table.unreadable.clear();
}

std::vector<catalog::Partition> keeping_formats(const CatalogScope& scope, const Table& before, const Table& after) {
  std::vector<catalog::Partition> partitions = scope.stores.catalog_of(before).partitions().list(before.id, {});
  for (catalog::Partition& partition : partitions) {
    partition.format = lake::unless_tables(lake::format_of(lake::with_format(before, partition.format)), after);
  }
  return partitions;
}

void check_columns_change(const CatalogScope& scope, const Table& before, const Table& after) {
  const auto name = &catalog::Column::name;
  const bool only_adds =
      std::ranges::mismatch(before.columns, after.columns, {}, name, name).in1 == before.columns.end();
  if (only_adds || before.partition_keys.empty() || !before.unreadable.empty()) return;
  const auto matches_names = [&](const Table& stored_as) {
    return engine::file_format(stored_as.serde)
        .matches_names({.serde = stored_as.serde, .properties = stored_as.all_properties()});
  };
  for (const catalog::Partition& partition : scope.stores.catalog_of(before).partitions().list(before.id, {})) {
    if (!partition.has_own_format()) continue;
    if (matches_names(lake::with_format(before, partition.format)) == matches_names(before)) continue;
    throw Error(ErrorCode::Unsupported,
                fmt::format("the partition {} of `{}` has another format than the table, so columns can only be added",
                            partition.name, before.name),
                Hint{"first INSERT OVERWRITE it with its own rows, which gives it the table's format"});
  }
}

void set_partition_format(const WriteScope& scope, const Table& table, const std::string& partition,
                          const catalog::PartitionFormat& format) {
  refuse_unmanageable(table);
  Table stored_as = lake::with_format(table, format);
  check_definition(scope, stored_as);
  Transaction transaction(scope);
  transaction.lock({table});
  transaction.at(table.location).redefine(table.location);
  transaction.commit([&] {
    catalog::Catalog& catalog = scope.stores.catalog_of(table);
    std::optional<catalog::Partition> stored = catalog.partitions().find(table.id, partition);
    if (!stored) throw changed_meanwhile(table);
    stored->format = lake::unless_tables(lake::format_of(stored_as), table);
    stored->statistics.clear();
    catalog.partitions().put(table.id, *stored);
    forget_statistics(catalog, table);
  });
}

bool has_avro_schema(const Table& table) {
  if (table.serde != lake::kAvroSerde) return false;
  const Properties properties = table.all_properties();
  return formats::avro::schema_literal(properties) || formats::avro::schema_url(properties);
}

void fetch_avro_schema(const CatalogScope& scope, Properties& properties) {
  std::optional<std::string> location = formats::avro::schema_url(properties);
  if (!location) return;
  Properties stores;
  if (!formats::is_web_location(*location)) {
    location = scope.stores.locate(*location);
    if (!storage::store_of(*location).empty()) scope.stores.storage().carry(*location, stores);
  }
  properties[formats::avro::kSchemaLiteralKey] =
      formats::require_location(formats::avro::kSchemaUrlKey, *location, stores, scope.context.cancellation);
}

std::vector<catalog::Column> avro_columns(const CatalogScope& scope, const Table& table) {
  const std::vector<Field> columns =
      has_avro_schema(table)
          ? layout_of(scope, table)->columns
          : formats::schema_of_columns(formats::SchemaKind::Avro, fields_of(table.columns),
                                       formats::SchemaOptions(table.all_properties(), /*in_registry=*/false))
                ->columns();
  std::vector<catalog::Column> stored;
  for (const Field& column : columns) {
    const auto declared = std::ranges::find(table.columns, column.name, &catalog::Column::name);
    stored.push_back(
        {column.name, hiveql::print(column.type), declared != table.columns.end() ? declared->comment : ""});
  }
  return stored;
}

}  // namespace dipper::tables

#include "tables/iceberg/source.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "engine/files/format.h"
#include "settings/iceberg_reading.h"
#include "tables/iceberg/named_files.h"
#include "tables/iceberg/operations.h"

namespace dipper::tables {
namespace {

bool has_lacking_type(const iceberg::NestedField& field) {
  return field.type.id == iceberg::TypeId::Unsupported || std::ranges::any_of(field.type.fields, has_lacking_type);
}

class IcebergSource final : public TableSource {
 public:
  IcebergSource(const CatalogScope& scope, const catalog::Table& table) : scope_(scope), table_(table) {}

  std::vector<Field> columns() override { return iceberg_columns(metadata_of(scope_, table_)->schema()); }

  std::vector<Field> all_columns() override { return with_file_name(columns()); }

  engine::TableMeaning scan(const ReadScope& scope, const engine::Definer* /*definer*/) override {
    return engine::FileTable{iceberg_rows(scope, table_), table_.temporary};
  }

 private:
  const CatalogScope& scope_;
  const catalog::Table& table_;
};

}  // namespace

std::unique_ptr<TableSource> iceberg_source(const CatalogScope& scope, const catalog::Table& table) {
  return std::make_unique<IcebergSource>(scope, table);
}

std::vector<Field> iceberg_columns(const iceberg::Schema& schema) {
  std::vector<Field> columns;
  for (const iceberg::NestedField& field : schema.fields) {
    columns.push_back({lower(field.name), has_lacking_type(field) ? Kind::Binary : iceberg::hive_type(field)});
  }
  return columns;
}

std::shared_ptr<const lake::Layout> iceberg_layout(const CatalogScope& scope, const catalog::Table& table,
                                                   const iceberg::Schema& schema) {
  return engine::layout_of({display_name(scope, table),
                            iceberg_columns(schema),
                            {},
                            std::string(lake::kParquetSerde),
                            effective_properties(scope, table)});
}

iceberg::TableScan::Source scan_source(const CatalogScope& scope, const catalog::Table& table,
                                       const iceberg::MetadataPtr& metadata, const iceberg::SnapshotPtr& snapshot,
                                       std::int32_t schema_id) {
  return {.table = metadata,
          .snapshot = snapshot,
          .schema_id = schema_id,
          .storage = &operations_of(scope, table).storage(),
          .cancellation = &scope.context.cancellation,
          .check_path = named_file_check(scope, table, *metadata),
          .prunes = scope.settings.get(settings::kIcebergPrune)};
}

std::shared_ptr<const lake::Table> iceberg_rows(const ReadScope& scope, const catalog::Table& table) {
  const iceberg::MetadataPtr metadata = metadata_of(scope, table);
  return iceberg_rows(scope, table, metadata, metadata->current_snapshot(), metadata->current_schema_id);
}

std::shared_ptr<const lake::Table> iceberg_rows(const ReadScope& scope, const catalog::Table& table,
                                                const iceberg::MetadataPtr& metadata,
                                                const iceberg::SnapshotPtr& snapshot, std::int32_t schema_id) {
  // The scan keeps the metadata, so no other can have its address.
  const std::string version =
      fmt::format("{} {} {} {}", fmt::ptr(metadata.get()), fmt::ptr(snapshot.get()), schema_id, table.name);
  std::shared_ptr<const lake::Table>& rows = scope.snapshots.files_of({.id = table.id, .location = version});
  if (rows) return rows;
  auto scan = std::make_shared<iceberg::TableScan>(scan_source(scope, table, metadata, snapshot, schema_id));
  return rows = std::make_shared<lake::Table>(iceberg_layout(scope, table, metadata->schema(schema_id)),
                                              std::move(scan), scope.snapshots.file_counters(),
                                              scope.context.notice_once(), table.temporary);
}

}  // namespace dipper::tables

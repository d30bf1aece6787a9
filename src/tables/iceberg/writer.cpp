#include "tables/iceberg/writer.h"

#include "engine/files/format.h"
#include "iceberg/data_files.h"
#include "settings/files.h"
#include "tables/iceberg/operations.h"

namespace dipper::tables {

IcebergWriter::IcebergWriter(const ReadScope& scope, const catalog::Table& table)
    : IcebergWriter(scope, table, metadata_of(scope, table)) {}

IcebergWriter::IcebergWriter(const ReadScope& scope, const catalog::Table& table, iceberg::MetadataPtr start)
    : scope_(scope),
      name_(display_name(scope, table)),
      operations_(operations_of(scope, table)),
      start_(std::move(start)),
      snapshot_(operations_, start_, name_) {
  if (start_->format_version != 2) iceberg::TableUpdate(start_).require_version_2();
}

std::uint64_t IcebergWriter::write(engine::Job rows, const iceberg::MetadataPtr& metadata) {
  iceberg::DataFiles files(operations_.storage(), metadata);
  files.tag(tag_);
  const std::uint64_t count =
      write_data_files(scope_, name_, hive_columns(metadata->schema()), files, std::move(rows), /*with_workers=*/true);
  for (iceberg::ContentFile& file : files.take()) snapshot_.add(std::move(file));
  return count;
}

iceberg::MetadataPtr IcebergWriter::commit() {
  scope_.policies.check_again();
  return snapshot_.commit(scope_.context.cancellation);
}

std::vector<Field> hive_columns(const iceberg::Schema& schema) {
  return iceberg::hive_type({.type = {.id = iceberg::TypeId::Struct, .fields = schema.fields}}).fields;
}

std::uint64_t write_data_files(const ReadScope& scope, const std::string& name, const std::vector<Field>& columns,
                               iceberg::DataFiles& files, engine::Job rows, bool with_workers) {
  const Properties size{{settings::kFileBytes.key, std::to_string(iceberg::target_file_bytes(files.table()))}};
  const std::shared_ptr<const lake::Layout> layout =
      engine::layout_of({name, columns, {}, std::string(lake::kDefaultSerde), size});
  const auto open_staging = [&] {
    engine::FileTarget::Staging staging{.folder = files.open_staging()};
    files.storage().carry(staging.folder, staging.stores);
    return staging;
  };
  engine::FileTarget target{
      .layout = *layout, .admit = std::bind_front(&iceberg::DataFiles::admit, &files), .iceberg = &files};
  if (with_workers) target.open_staging = open_staging;
  return scope.executor.connection().write(std::move(rows), target);
}

}  // namespace dipper::tables

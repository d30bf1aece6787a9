#include "engine/files/parquet/format.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/extension_helper.hpp>

#include "engine/files/parquet/encoder.h"
#include "engine/files/parquet/footer.h"
#include "engine/files/parquet/own_columns.h"

namespace dipper::engine::duck {
namespace {

std::string compression_of(const lake::Definition& table) {
  const std::vector<std::string_view> codecs{"snappy", "zstd", "gzip", "lz4_raw", "uncompressed"};
  return std::string(codecs[choice_property(table.properties, "parquet.compression", codecs)]);
}

class ParquetFormat final : public FileFormat {
 public:
  ParquetFormat()
      : FileFormat({.stored_as = "PARQUET",
                    .scan = kParquetScan,
                    .bytes_per_value = 4,
                    .can_rewrite = true,
                    .has_types = true}) {}

  [[nodiscard]] std::vector<Field> columns(const lake::Definition& table) const override {
    is_by_position(table);
    compression_of(table);
    return table.columns;
  }

  [[nodiscard]] bool matches_names(const lake::Definition& table) const override { return !is_by_position(table); }

  [[nodiscard]] std::string suffix(const lake::Definition& /*table*/, bool is_hidden) const override {
    return is_hidden ? "" : ".parquet";
  }

  void register_scan(duckdb::ExtensionLoader& loader) const override {
    duckdb::DuckDB database(loader.GetDatabaseInstance());
    duckdb::ExtensionHelper::LoadExtension(database, "parquet");
    register_parquet_scan(loader);
  }

  [[nodiscard]] const FilePlan& plan_in(const duckdb::FunctionData& data) const override { return parquet_plan(data); }

  [[nodiscard]] std::unique_ptr<FileEncoder> encoder(duckdb::ClientContext& client,
                                                     const lake::Layout& layout) const override {
    return std::make_unique<ParquetEncoder>(client, layout, parquet_form(layout, compression_of(layout.definition)));
  }

  [[nodiscard]] Type stored_type(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file,
                                 const std::string& column) const override {
    return column_type(client, std::move(file), column);
  }

  [[nodiscard]] std::vector<Field> columns_in(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file,
                                              const std::string& path) const override {
    return parquet_columns(client, std::move(file), path);
  }
};

}  // namespace

bool is_by_position(const lake::Definition& table) {
  return boolean_property(table.properties, "parquet.column.index.access", false);
}

const FileFormat& parquet_format() {
  static const ParquetFormat kFormat;
  return kFormat;
}

}  // namespace dipper::engine::duck

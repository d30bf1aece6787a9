#include "engine/files/avro/format.h"

#include "engine/duck/bridge.h"
#include "engine/files/avro/encoder.h"
#include "engine/files/avro/scan.h"
#include "engine/files/avro/schemas.h"
#include "formats/avro/types.h"

namespace dipper::engine::duck {
namespace {

class AvroFormat final : public FileFormat {
 public:
  AvroFormat() : FileFormat({.stored_as = "AVRO", .scan = kAvroScan, .bytes_per_value = 6, .has_types = true}) {}

  [[nodiscard]] std::vector<Field> columns(const lake::Definition& table) const override { return avro_columns(table); }
  [[nodiscard]] bool matches_names(const lake::Definition& /*table*/) const override { return true; }

  [[nodiscard]] std::string suffix(const lake::Definition& /*table*/, bool is_hidden) const override {
    return is_hidden ? "" : ".avro";
  }

  [[nodiscard]] bool probe(const lake::Table& table, const lake::DataFile& file) const override {
    schema_of(lake::AvroFile([&] { return table.open(file); }, file.file.path, lake::kHeaderOnly));
    return true;
  }

  [[nodiscard]] std::vector<Field> columns_in(duckdb::ClientContext& /*client*/, std::unique_ptr<storage::Reader> file,
                                              const std::string& path) const override {
    // A reader of the header opens its file once.
    const lake::AvroFile opened([&] { return std::move(file); }, path, lake::kHeaderOnly);
    const formats::avro::Tree schema = schema_of(opened);
    try {
      return formats::avro::columns_of(*schema.root);
    } catch (const Error& error) {
      throw opened.unreadable(error.what());
    }
  }

  void register_scan(duckdb::ExtensionLoader& loader) const override {
    register_split_scan(loader, {.name = kAvroScan, .start = start_avro_scan});
  }

  [[nodiscard]] const FilePlan& plan_in(const duckdb::FunctionData& data) const override {
    return split_scan_plan(data);
  }

  [[nodiscard]] std::unique_ptr<FileEncoder> encoder(duckdb::ClientContext& /*client*/,
                                                     const lake::Layout& layout) const override {
    return guarded([&] { return make_avro_encoder(layout); });
  }
};

}  // namespace

const FileFormat& avro_format() {
  static const AvroFormat kFormat;
  return kFormat;
}

}  // namespace dipper::engine::duck

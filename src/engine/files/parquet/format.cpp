#include "engine/files/parquet/format.h"

#include <duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/extension_helper.hpp>
#include <duckdb/parser/parsed_data/copy_info.hpp>

#include "engine/files/encoder.h"
#include "engine/files/parquet/dictionaries.h"
#include "engine/files/parquet/footer.h"
#include "engine/files/parquet/reshape.h"
#include "engine/files/storage_files.h"

namespace dipper::engine::duck {
namespace {

std::string compression_of(const lake::Definition& table) {
  const std::vector<std::string_view> codecs{"snappy", "zstd", "gzip", "lz4_raw", "uncompressed"};
  return std::string(codecs[choice_property(table.properties, "parquet.compression", codecs)]);
}

/// DuckDB's own Parquet writer, bound to a table's columns.
struct BoundCopy {
  BoundCopy(duckdb::ClientContext& of, const lake::Layout& layout, std::optional<std::int64_t> dictionary_limit = {})
      : client(of),
        function(duckdb::Catalog::GetSystemCatalog(of)
                     .GetEntry<duckdb::CopyFunctionCatalogEntry>(of, DEFAULT_SCHEMA, "parquet")
                     .function),
        file_bytes(layout.file_bytes) {
    duckdb::vector<std::string> names;
    for (const Field& column : layout.columns) {
      names.push_back(column.name);
      types.push_back(parquet_type(column.type));
    }
    duckdb::CopyInfo given;
    given.options["compression"] = {duckdb::Value(compression_of(layout.definition))};
    // Without this note, Hive takes old dates for Julian ones.
    given.options["kv_metadata"] = {duckdb::Value::STRUCT({{"writer.date.proleptic", duckdb::Value("true")}})};
    if (dictionary_limit) given.options["dictionary_size_limit"] = {duckdb::Value::BIGINT(*dictionary_limit)};
    duckdb::CopyFunctionBindInput input(given);
    options = function.copy_to_bind(client, input, names, types);
  }

  duckdb::ClientContext& client;
  duckdb::CopyFunction function;
  std::uint64_t file_bytes;
  duckdb::vector<duckdb::LogicalType> types;
  duckdb::unique_ptr<duckdb::FunctionData> options;
};

class ParquetWriter final : public FileWriter {
 public:
  ParquetWriter(const BoundCopy& copy, std::unique_ptr<storage::Writer> file) : copy_(copy), file_(std::move(file)) {
    hand_over(*file_,
              [&] { state_ = copy.function.copy_to_initialize_global(copy.client, *copy.options, kHandedFile); });
  }

  /// The group does not belong to this file: DuckDB gives it its offsets only when a file takes it.
  [[nodiscard]] EncodedGroup encode(RowGroup rows) const {
    return copy_.function.prepare_batch(copy_.client, *copy_.options, *state_, std::move(rows));
  }

  void write(EncodedGroup rows) override { copy_.function.flush_batch(copy_.client, *copy_.options, *state_, *rows); }

  bool is_full() override { return copy_.function.rotate_next_file(*state_, *copy_.options, copy_.file_bytes); }

  void finish() override {
    copy_.function.copy_to_finalize(copy_.client, *copy_.options, *state_);
    file_->finish();
  }

 private:
  const BoundCopy& copy_;
  std::unique_ptr<storage::Writer> file_;
  duckdb::unique_ptr<duckdb::GlobalFunctionData> state_;
};

class Nowhere final : public storage::Writer {
 public:
  void append(std::string_view /*bytes*/) override {}
  void finish() override {}
};

class ParquetEncoder final : public FileEncoder {
 public:
  ParquetEncoder(duckdb::ClientContext& client, const lake::Layout& layout)
      : copy_(client, layout),
        low_copy_(client, layout, DictionarySurvey::kLowLimit),
        usual_(copy_, std::make_unique<Nowhere>()),
        low_(low_copy_, std::make_unique<Nowhere>()) {
    for (const Field& column : layout.columns) reshapes_.push_back(Reshape::for_writing(column.type));
  }

  [[nodiscard]] const duckdb::vector<duckdb::LogicalType>& types() const override { return copy_.types; }
  [[nodiscard]] std::size_t group_rows() const override { return DEFAULT_ROW_GROUP_SIZE; }

  void convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const override {
    for (const Reshape& reshape : reshapes_) {
      const std::size_t column = stored.data.size();
      const duckdb::LogicalType& type = copy_.types[column];
      reshape.apply(rows.data[column], stored.data.emplace_back(type, type.IsNested() ? rows.size() : 0), rows.size());
    }
  }

  [[nodiscard]] EncodedGroup encode(RowGroup rows) const override {
    const ParquetWriter& writer = survey_.allows_low_limit(*rows) ? low_ : usual_;
    return writer.encode(std::move(rows));
  }

  [[nodiscard]] std::unique_ptr<FileWriter> open(std::unique_ptr<storage::Writer> file) const override {
    return std::make_unique<ParquetWriter>(copy_, std::move(file));
  }

 private:
  BoundCopy copy_;
  BoundCopy low_copy_;
  // Only a writer can encode, so these two encode the groups of every file. They differ in their dictionaries' limit.
  ParquetWriter usual_;
  ParquetWriter low_;
  mutable DictionarySurvey survey_;
  std::vector<Reshape> reshapes_;
};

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
    return std::make_unique<ParquetEncoder>(client, layout);
  }

  [[nodiscard]] Type stored_type(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file,
                                 const std::string& column) const override {
    return column_type(client, std::move(file), column);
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

#include "engine/files/parquet/encoder.h"

#include <duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/copy_info.hpp>

#include "engine/files/storage_files.h"

namespace dipper::engine::duck {
namespace {

class Nowhere final : public storage::Writer {
 public:
  void append(std::string_view /*bytes*/) override {}
  void finish() override {}
};

}  // namespace

ParquetForm parquet_form(const lake::Layout& layout, std::string codec) {
  ParquetForm form;
  for (const Field& column : layout.columns) {
    form.names.push_back(column.name);
    form.types.push_back(parquet_type(column.type));
  }
  form.options["compression"] = {duckdb::Value(std::move(codec))};
  // Without this note, Hive takes old dates for Julian ones.
  form.options["kv_metadata"] = {duckdb::Value::STRUCT({{"writer.date.proleptic", duckdb::Value("true")}})};
  return form;
}

BoundCopy::BoundCopy(duckdb::ClientContext& of, const ParquetForm& to, std::uint64_t full_bytes,
                     std::optional<std::int64_t> dictionary_limit)
    : client(of),
      form(to),
      function(duckdb::Catalog::GetSystemCatalog(of)
                   .GetEntry<duckdb::CopyFunctionCatalogEntry>(of, DEFAULT_SCHEMA, "parquet")
                   .function),
      file_bytes(full_bytes) {
  duckdb::CopyInfo given;
  given.options = form.options;
  if (dictionary_limit) given.options["dictionary_size_limit"] = {duckdb::Value::BIGINT(*dictionary_limit)};
  duckdb::CopyFunctionBindInput input(given);
  options = function.copy_to_bind(client, input, form.names, form.types);
}

ParquetWriter::ParquetWriter(const BoundCopy& copy, std::unique_ptr<storage::Writer> file)
    : copy_(copy), file_(std::move(file)) {
  hand_over(*file_, [&] { state_ = copy.function.copy_to_initialize_global(copy.client, *copy.options, kHandedFile); });
  if (copy.form.adapt) copy.form.adapt(*state_);
}

EncodedGroup ParquetWriter::encode(RowGroup rows) const {
  return copy_.function.prepare_batch(copy_.client, *copy_.options, *state_, std::move(rows));
}

void ParquetWriter::write(EncodedGroup rows) {
  copy_.function.flush_batch(copy_.client, *copy_.options, *state_, *rows);
}

bool ParquetWriter::is_full() { return copy_.function.rotate_next_file(*state_, *copy_.options, copy_.file_bytes); }

void ParquetWriter::finish() {
  copy_.function.copy_to_finalize(copy_.client, *copy_.options, *state_);
  file_->finish();
}

ParquetEncoder::ParquetEncoder(duckdb::ClientContext& client, const lake::Layout& layout, ParquetForm form)
    : form_(std::move(form)),
      copy_(client, form_, layout.file_bytes),
      low_copy_(client, form_, layout.file_bytes, DictionarySurvey::kLowLimit),
      usual_(copy_, std::make_unique<Nowhere>()),
      low_(low_copy_, std::make_unique<Nowhere>()) {
  for (const Field& column : layout.columns) {
    reshapes_.push_back(Reshape::for_writing(column.type));
    reshaped_types_.push_back(parquet_type(column.type));
  }
}

void ParquetEncoder::convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const {
  for (const Reshape& reshape : reshapes_) {
    const std::size_t column = stored.data.size();
    const duckdb::LogicalType& type = reshaped_types_[column];
    reshape.apply(rows.data[column], stored.data.emplace_back(type, type.IsNested() ? rows.size() : 0), rows.size());
  }
}

EncodedGroup ParquetEncoder::encode(RowGroup rows) const {
  const ParquetWriter& writer = survey_.allows_low_limit(*rows) ? low_ : usual_;
  return writer.encode(std::move(rows));
}

std::unique_ptr<FileWriter> ParquetEncoder::open(std::unique_ptr<storage::Writer> file) const {
  return std::make_unique<ParquetWriter>(copy_, std::move(file));
}

}  // namespace dipper::engine::duck

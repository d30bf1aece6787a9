#include "engine/files/iceberg/encoder.h"

#include <algorithm>

#include "engine/duck/bridge.h"
#include "engine/files/iceberg/file_metrics.h"
#include "engine/files/parquet/writer/internals.h"
#include "iceberg/values.h"

namespace dipper::engine::duck {
namespace {

Type with_stored_parts(Type type, const iceberg::FieldType& field) {
  if (field.id == iceberg::TypeId::Uuid) return Kind::Binary;
  if (field.id == iceberg::TypeId::Time) return Kind::BigInt;
  for (std::size_t part = 0; part < type.fields.size(); ++part) {
    type.fields[part].type = with_stored_parts(type.fields[part].type, field.fields[part].type);
  }
  return type;
}

lake::Layout with_stored_types(lake::Layout layout, const iceberg::Schema& schema) {
  for (std::size_t column = 0; column < layout.columns.size(); ++column) {
    layout.columns[column].type = with_stored_parts(layout.columns[column].type, schema.fields[column].type);
  }
  return layout;
}

ParquetForm iceberg_form(const lake::Layout& stored, const iceberg::TableMetadata& table) {
  const Properties& properties = table.properties;
  const std::vector<std::string_view> codecs{"zstd", "snappy", "gzip", "brotli", "lz4", "lz4_raw", "uncompressed"};
  const std::string_view codec = codecs[choice_property(properties, "write.parquet.compression-codec", codecs)];
  ParquetForm form = parquet_form(stored, std::string(codec));
  if (codec == "zstd") {
    constexpr std::int64_t kMostLevel = 22;
    form.options["compression_level"] = {duckdb::Value::BIGINT(
        integer_property(properties, "write.parquet.compression-level", 1, -kMostLevel, kMostLevel))};
  }
  const bool has_bloom_filters = std::ranges::any_of(properties, [&](const auto& property) {
    return property.first.starts_with("write.parquet.bloom-filter-enabled.column.") &&
           boolean_property(properties, property.first, false);
  });
  form.options["write_bloom_filter"] = {duckdb::Value::BOOLEAN(has_bloom_filters)};
  form.adapt = [&schema = table.schema()](duckdb::GlobalFunctionData& state) { give_fields(state, schema.fields); };
  return form;
}

struct MeasuredGroup final : duckdb::PreparedBatchData {
  std::vector<RealMetrics> reals;
  EncodedGroup rows;
};

class CountingWriter final : public storage::Writer {
 public:
  CountingWriter(std::unique_ptr<storage::Writer> file, std::int64_t& bytes) : file_(std::move(file)), bytes_(bytes) {}

  void append(std::string_view bytes) override {
    file_->append(bytes);
    bytes_ += std::ssize(bytes);
  }
  void finish() override { file_->finish(); }

 private:
  std::unique_ptr<storage::Writer> file_;
  std::int64_t& bytes_;
};

class DataFileWriter final : public FileWriter {
 public:
  DataFileWriter(const BoundCopy& copy, const std::vector<iceberg::Leaf>& leaves, iceberg::DataFiles& files,
                 iceberg::DataFiles::NewFile created)
      : leaves_(leaves),
        files_(files),
        file_(std::move(created.file)),
        parquet_(copy, std::make_unique<CountingWriter>(std::move(created.writer), file_.bytes)),
        reals_(leaves.size()) {}

  void write(EncodedGroup rows) override {
    auto& group = rows->Cast<MeasuredGroup>();
    for (std::size_t leaf = 0; leaf < reals_.size(); ++leaf) reals_[leaf].add(group.reals[leaf]);
    parquet_.write(std::move(group.rows));
  }

  bool is_full() override { return parquet_.is_full(); }

  void finish() override {
    parquet_.finish();
    describe_file(file_, leaves_, written_groups(parquet_.state()), reals_);
    files_.add(std::move(file_));
  }

 private:
  const std::vector<iceberg::Leaf>& leaves_;
  iceberg::DataFiles& files_;
  iceberg::ContentFile file_;
  ParquetWriter parquet_;
  std::vector<RealMetrics> reals_;
};

}  // namespace

IcebergEncoder::IcebergEncoder(duckdb::ClientContext& client, const lake::Layout& layout,
                               const iceberg::TableMetadata& table)
    : IcebergEncoder(client, layout, table, with_stored_types(layout, table.schema())) {}

IcebergEncoder::IcebergEncoder(duckdb::ClientContext& client, const lake::Layout& layout,
                               const iceberg::TableMetadata& table, const lake::Layout& stored)
    : ParquetEncoder(client, stored, iceberg_form(stored, table)),
      layout_(layout),
      schema_(table.schema()),
      stored_columns_(stored.columns),
      leaves_(iceberg::leaves_of(table)) {
  for (const iceberg::NestedField& field : schema_.fields) {
    constraints_.emplace_back(field, layout.columns[constraints_.size()].name);
  }
}

void IcebergEncoder::convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const {
  duckdb::DataChunk checked;
  for (std::size_t column = 0; column < stored_columns_.size(); ++column) {
    const Type& type = layout_.columns[column].type;
    const Type& stored_type = stored_columns_[column].type;
    duckdb::Vector given(rows.data[column]);
    if (!constraints_[column].is_empty()) {
      constraints_[column].check(reader_of(given, type, rows.size()), 0, rows.size());
    }
    if (type == stored_type) {
      checked.data.emplace_back(given);
      continue;
    }
    const formats::ColumnReader in = reader_of(given, type, rows.size());
    formats::ColumnWriter out =
        writer_of(checked.data.emplace_back(logical_type(stored_type), rows.size()), stored_type);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      out.set_value(row, iceberg::from_hive(schema_.fields[column], in.value(row)));
    }
  }
  checked.SetCapacity(rows);
  checked.SetCardinality(rows);
  ParquetEncoder::convert(checked, stored);
}

EncodedGroup IcebergEncoder::encode(RowGroup rows) const {
  auto group = duckdb::make_uniq<MeasuredGroup>();
  for (const iceberg::Leaf& leaf : leaves_) group->reals.push_back(RealMetrics::of(leaf, *rows));
  group->rows = ParquetEncoder::encode(std::move(rows));
  return group;
}

std::unique_ptr<FileWriter> IcebergEncoder::open_in(iceberg::DataFiles& files,
                                                    iceberg::PartitionValues partition) const {
  return std::make_unique<DataFileWriter>(copy(), leaves_, files, files.create(std::move(partition)));
}

}  // namespace dipper::engine::duck

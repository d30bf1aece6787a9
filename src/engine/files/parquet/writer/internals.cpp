#include "engine/files/parquet/writer/internals.h"

#include <parquet_writer.hpp>
#include <writer/primitive_column_writer.hpp>

namespace dipper::engine::duck {
namespace {

using ColumnWriters = duckdb::vector<duckdb::unique_ptr<duckdb::ColumnWriter>>;

// DuckDB has no option for a column of fixed length, and gives a footer's statistics only as text. An explicit
// instantiation may name private members, so these three reach them.
ColumnWriters& column_writers_of(duckdb::ParquetWriter& writer);
const duckdb_parquet::FileMetaData& footer_of(const duckdb::ParquetWriter& writer);
ColumnWriters& children_of(duckdb::ColumnWriter& writer);

template <auto kColumns, auto kFooter, auto kChildren>
struct WriterMembers {
  friend ColumnWriters& column_writers_of(duckdb::ParquetWriter& writer) { return writer.*kColumns; }
  friend const duckdb_parquet::FileMetaData& footer_of(const duckdb::ParquetWriter& writer) { return writer.*kFooter; }
  friend ColumnWriters& children_of(duckdb::ColumnWriter& writer) { return writer.*kChildren; }
};
template struct WriterMembers<&duckdb::ParquetWriter::column_writers, &duckdb::ParquetWriter::file_meta_data,
                              &duckdb::ColumnWriter::child_writers>;

/// Writes BLOBs, which must all have the length, as FIXED_LEN_BYTE_ARRAY.
class FixedLengthWriter final : public duckdb::PrimitiveColumnWriter {
 public:
  FixedLengthWriter(duckdb::ColumnWriter& plain, const iceberg::FieldType& type)
      : PrimitiveColumnWriter(plain.writer, std::move(plain.column_schema), plain.schema_path),
        is_uuid_(type.id == iceberg::TypeId::Uuid),
        length_(is_uuid_ ? kUuidBytes : type.precision) {}

  duckdb::idx_t FinalizeSchema(duckdb::vector<duckdb_parquet::SchemaElement>& schemas) override {
    const duckdb::idx_t columns = PrimitiveColumnWriter::FinalizeSchema(schemas);
    schemas.back().__set_type(duckdb_parquet::Type::FIXED_LEN_BYTE_ARRAY);
    schemas.back().__set_type_length(length_);
    if (is_uuid_) {
      schemas.back().__isset.logicalType = true;
      schemas.back().logicalType.__set_UUID({});
    }
    return columns;
  }

 protected:
  duckdb::unique_ptr<duckdb::ColumnWriterStatistics> InitializeStatsState() override {
    return duckdb::make_uniq<duckdb::StringStatisticsState>(duckdb::LogicalTypeId::BLOB);
  }

  [[nodiscard]] duckdb::idx_t GetRowSize(const duckdb::Vector& /*vector*/, duckdb::idx_t /*index*/,
                                         const duckdb::PrimitiveColumnWriterState& /*state*/) const override {
    return length_;
  }

  void WriteVector(duckdb::WriteStream& page, duckdb::ColumnWriterStatistics* statistics,
                   duckdb::ColumnWriterPageState* /*state*/, duckdb::Vector& vector, duckdb::idx_t begin,
                   duckdb::idx_t end) override {
    // DuckDB would cut longer bounds, which would then not have the column's length. Iceberg's Java reader orders uuids
    // as signed numbers, and so would pass over row groups that match.
    constexpr int kLongestBound = 256;
    const bool has_bounds = length_ <= kLongestBound && !is_uuid_;
    const auto* values = duckdb::FlatVector::GetData<duckdb::string_t>(vector);
    for (duckdb::idx_t row = begin; row < end; ++row) {
      if (!duckdb::FlatVector::Validity(vector).RowIsValid(row)) continue;
      if (has_bounds) statistics->Cast<duckdb::StringStatisticsState>().Update(values[row]);
      page.WriteData(duckdb::const_data_ptr_cast(values[row].GetData()), length_);
    }
  }

 private:
  static constexpr int kUuidBytes = 16;

  bool is_uuid_;
  int length_;
};

void give_fields(ColumnWriters& writers, const std::vector<iceberg::NestedField>& fields,
                 const duckdb::vector<std::string>& parents) {
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const iceberg::NestedField& field = fields[index];
    duckdb::ColumnWriter& writer = *writers[index];
    writer.column_schema.field_id = field.id;
    writer.column_schema.name = field.name;
    duckdb::vector<std::string>& path = writer.schema_path = parents;
    path.push_back(field.name);
    if (field.type.id == iceberg::TypeId::List) path.emplace_back("list");
    if (field.type.id == iceberg::TypeId::Map) path.emplace_back("key_value");
    ColumnWriters& children = children_of(writer);
    give_fields(field.type.id == iceberg::TypeId::Map ? children_of(*children[0]) : children, field.type.fields, path);
    if (field.type.id == iceberg::TypeId::Time) writer.column_schema.type = duckdb::LogicalType::TIME;
    if (field.type.id == iceberg::TypeId::Fixed || field.type.id == iceberg::TypeId::Uuid) {
      writers[index] = duckdb::make_uniq<FixedLengthWriter>(writer, field.type);
    }
  }
}

duckdb::ParquetWriter& writer_in(duckdb::GlobalFunctionData& state) {
  return *state.Cast<duckdb::ParquetWriteGlobalState>().writer;
}

}  // namespace

void give_fields(duckdb::GlobalFunctionData& state, const std::vector<iceberg::NestedField>& fields) {
  give_fields(column_writers_of(writer_in(state)), fields, {});
}

std::vector<WrittenGroup> written_groups(duckdb::GlobalFunctionData& state) {
  std::vector<WrittenGroup> groups;
  for (const duckdb_parquet::RowGroup& group : footer_of(writer_in(state)).row_groups) {
    groups.push_back({group.file_offset, group.num_rows});
    for (const duckdb_parquet::ColumnChunk& chunk : group.columns) {
      WrittenGroup::Column column{chunk.meta_data.total_compressed_size, chunk.meta_data.num_values};
      const duckdb_parquet::Statistics& statistics = chunk.meta_data.statistics;
      if (statistics.__isset.null_count) column.nulls = statistics.null_count;
      if (statistics.__isset.min_value) column.least = statistics.min_value;
      if (statistics.__isset.max_value) column.greatest = statistics.max_value;
      groups.back().columns.push_back(std::move(column));
    }
  }
  return groups;
}

}  // namespace dipper::engine::duck

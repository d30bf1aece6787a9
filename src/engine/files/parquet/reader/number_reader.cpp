#include "engine/files/parquet/reader/number_reader.h"

#include <reader/templated_column_reader.hpp>

#include <bit>

namespace dipper::engine::duck {
namespace {

/// `Bits` is an integer as wide as a value.
template <typename Bits>
class NumberReader final : public duckdb::TemplatedColumnReader<Bits, duckdb::TemplatedParquetValueConversion<Bits>> {
 public:
  using NumberReader::TemplatedColumnReader::TemplatedColumnReader;

  void Plain(duckdb::ByteBuffer& page, std::uint8_t* defines, std::uint64_t count, idx_t offset,
             duckdb::Vector& result) override {
    Bits* values = reinterpret_cast<Bits*>(result.GetData());
    const auto defined = static_cast<std::uint8_t>(this->MaxDefine());
    const idx_t end = offset + count;
    for (idx_t row = offset; row < end; ++row) {
      const idx_t null = defines == nullptr ? end : next_null(defines, row, end, defined);
      page.copy_to(reinterpret_cast<char*>(values + row), (null - row) * sizeof(Bits));
      page.unsafe_inc((null - row) * sizeof(Bits));
      row = null;
      if (row == end) return;
      duckdb::FlatVector::Validity(result).SetInvalid(row);
      // A neighbour's value lets a check of the bounds pass over the NULLs.
      values[row] = row > 0 ? values[row - 1] : 0;
    }
  }

 private:
  static idx_t next_null(const std::uint8_t* defines, idx_t row, idx_t end, std::uint8_t defined) {
    const std::uint64_t all_defined = defined * (UINT64_MAX / UINT8_MAX);
    for (; row + sizeof all_defined <= end; row += sizeof all_defined) {
      const std::uint64_t differing = duckdb::Load<std::uint64_t>(defines + row) ^ all_defined;
      if (differing != 0) return row + (std::countr_zero(differing) / 8);
    }
    while (row < end && defines[row] == defined) ++row;
    return row;
  }
};

/// The width of a stored value that needs no conversion, or else 0.
std::size_t plain_width(const duckdb::ParquetColumnSchema& column) {
  using enum duckdb::LogicalTypeId;
  using Stored = duckdb_parquet::Type;
  const duckdb::LogicalTypeId type = column.type.id();
  std::size_t width = 0;
  if (column.parquet_type == Stored::INT32 || column.parquet_type == Stored::FLOAT) width = 4;
  if (column.parquet_type == Stored::INT64 || column.parquet_type == Stored::DOUBLE) width = 8;
  const bool is_micros =
      (type == TIMESTAMP || type == TIMESTAMP_TZ) && column.type_info == duckdb::ParquetExtraTypeInfo::UNIT_MICROS;
  const bool is_number =
      type == INTEGER || type == BIGINT || type == FLOAT || type == DOUBLE || type == DECIMAL || type == DATE;
  return (is_micros || is_number) && width == duckdb::GetTypeIdSize(column.type.InternalType()) ? width : 0;
}

}  // namespace

duckdb::unique_ptr<duckdb::ColumnReader> number_reader(const duckdb::ParquetReader& file,
                                                       const duckdb::ParquetColumnSchema& column) {
  if (column.schema_type != duckdb::ParquetColumnSchemaType::COLUMN || !column.children.empty()) return nullptr;
  const std::size_t width = plain_width(column);
  if (width == sizeof(std::int32_t)) return duckdb::make_uniq<NumberReader<std::int32_t>>(file, column);
  if (width == sizeof(std::int64_t)) return duckdb::make_uniq<NumberReader<std::int64_t>>(file, column);
  return nullptr;
}

}  // namespace dipper::engine::duck

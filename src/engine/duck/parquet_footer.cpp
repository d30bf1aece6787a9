#include "engine/duck/parquet_footer.h"

#include <parquet_reader.hpp>

#include <algorithm>

namespace dipper::engine::duck {
namespace {

bool has_int96(const duckdb::ParquetColumnSchema& column) {
  return column.parquet_type == duckdb_parquet::Type::INT96 || std::ranges::any_of(column.children, has_int96);
}

}  // namespace

std::optional<formats::TimeZone> writer_zone(const duckdb::BaseFileReader& reader, std::size_t column) {
  const auto& parquet = static_cast<const duckdb::ParquetReader&>(reader);
  if (!has_int96(parquet.root_schema->children[column])) return std::nullopt;
  for (const duckdb_parquet::KeyValue& entry : parquet.GetFileMetadata()->key_value_metadata) {
    if (entry.key == "writer.time.zone") return formats::TimeZone::named(entry.value);
  }
  return std::nullopt;
}

}  // namespace dipper::engine::duck

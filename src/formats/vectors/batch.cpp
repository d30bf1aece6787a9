#include "formats/vectors/batch.h"

#include <string>

namespace dipper::formats {
namespace {

duckdb_type scalar_type(Kind kind) {
  switch (kind) {
    case Kind::Boolean:
      return DUCKDB_TYPE_BOOLEAN;
    case Kind::TinyInt:
      return DUCKDB_TYPE_TINYINT;
    case Kind::SmallInt:
      return DUCKDB_TYPE_SMALLINT;
    case Kind::Void:
    case Kind::Int:
    case Kind::YearMonthInterval:
      return DUCKDB_TYPE_INTEGER;
    case Kind::BigInt:
    case Kind::DayTimeInterval:
      return DUCKDB_TYPE_BIGINT;
    case Kind::Float:
      return DUCKDB_TYPE_FLOAT;
    case Kind::Double:
      return DUCKDB_TYPE_DOUBLE;
    case Kind::Binary:
      return DUCKDB_TYPE_BLOB;
    case Kind::Date:
      return DUCKDB_TYPE_DATE;
    case Kind::Timestamp:
    case Kind::Instant:
      return DUCKDB_TYPE_TIMESTAMP;
    default:
      return DUCKDB_TYPE_VARCHAR;
  }
}

/// Storage types as the array of pointers that DuckDB takes.
struct TypeList {
  std::vector<LogicalTypeHandle> owners;
  std::vector<duckdb_logical_type> pointers;

  void add(const Type& type) { pointers.push_back(owners.emplace_back(storage_type(type)).get()); }
};

duckdb_logical_type struct_type(TypeList& fields) {
  std::vector<std::string> names(fields.pointers.size());
  std::vector<const char*> name_pointers;
  for (std::string& name : names) {
    name = "f" + std::to_string(name_pointers.size());
    name_pointers.push_back(name.c_str());
  }
  return duckdb_create_struct_type(fields.pointers.data(), name_pointers.data(), names.size());
}

}  // namespace

LogicalTypeHandle storage_type(const Type& type) {
  if (type.kind == Kind::Decimal) return LogicalTypeHandle(duckdb_create_decimal_type(type.precision, type.scale));
  if (!type.is_nested()) return LogicalTypeHandle(duckdb_create_logical_type(scalar_type(type.kind)));
  TypeList parts;
  if (type.kind == Kind::Union) parts.add(Kind::TinyInt);
  for (const Field& field : type.fields) parts.add(field.type);
  if (type.kind == Kind::Array) return LogicalTypeHandle(duckdb_create_list_type(parts.pointers[0]));
  if (type.kind == Kind::Map) return LogicalTypeHandle(duckdb_create_map_type(parts.pointers[0], parts.pointers[1]));
  return LogicalTypeHandle(struct_type(parts));
}

Batch::Batch(std::vector<Type> types) : types_(std::move(types)) {
  if (types_.empty()) return;
  TypeList columns;
  for (const Type& type : types_) columns.add(type);
  chunk_.reset(duckdb_create_data_chunk(columns.pointers.data(), types_.size()));
  if (!chunk_) throw std::bad_alloc();
  for (std::size_t column = 0; column < types_.size(); ++column) writers_.emplace_back(vector(column), types_[column]);
}

RowsView Batch::view(std::size_t size) {
  readers_.clear();
  for (std::size_t column = 0; column < types_.size(); ++column) readers_.emplace_back(vector(column), types_[column]);
  return {readers_, size};
}

void Batch::clear() {
  duckdb_data_chunk_reset(chunk_.get());
  for (std::size_t column = 0; column < types_.size(); ++column) writers_[column] = {vector(column), types_[column]};
}

}  // namespace dipper::formats

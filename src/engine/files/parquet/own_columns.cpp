#include "engine/files/parquet/own_columns.h"

#include <algorithm>

#include "common/strings/utf8.h"
#include "engine/files/parquet/blame.h"
#include "engine/files/parquet/footer.h"
#include "engine/files/parquet/reader/open.h"

namespace dipper::engine::duck {
namespace {

/// A type that Hive lacks, such as UUID, TIME or a wider DECIMAL, is read as text.
Type own_scalar_type(const StoredType& stored) {
  using enum duckdb::LogicalTypeId;
  constexpr int kUnsignedDigits = 20;
  if (stored.bytes == StoredType::Bytes::WideDecimal) return Kind::String;
  switch (stored.type.id()) {
    case SQLNULL:
      return Kind::Void;
    case UTINYINT:
      return Kind::SmallInt;
    case USMALLINT:
      return Kind::Int;
    case UINTEGER:
      return Kind::BigInt;
    case UBIGINT:
      return Type::decimal(kUnsignedDigits, 0);
    case DECIMAL:
      return Type::decimal(duckdb::DecimalType::GetWidth(stored.type), duckdb::DecimalType::GetScale(stored.type));
    case TIMESTAMP_TZ:
      return Kind::Instant;
    case TIMESTAMP_NS:
      return stored.is_instant ? Kind::Instant : Kind::Timestamp;
    case TIMESTAMP_MS:
    case TIMESTAMP_SEC:
      return Kind::Timestamp;
    default:
      for (const Kind kind : {Kind::Boolean, Kind::TinyInt, Kind::SmallInt, Kind::Int, Kind::BigInt, Kind::Float,
                              Kind::Double, Kind::Binary, Kind::Date, Kind::Timestamp}) {
        if (logical_type(kind) == stored.type) return kind;
      }
      return Kind::String;
  }
}

Type own_type(const StoredType& stored) {
  if (stored.parts.empty()) return own_scalar_type(stored);
  const StoredType& item = stored.parts[0];
  if (stored.type.id() == duckdb::LogicalTypeId::MAP) {
    return Type::map(own_type(item.parts.at(0)), own_type(item.parts.at(1)));
  }
  if (stored.type.id() == duckdb::LogicalTypeId::LIST) {
    const bool is_wrapped = item.only_field && item.is_group_the_item;
    return Type::array(is_wrapped ? Type::structure({{*item.only_field, own_type(item)}}) : own_type(item));
  }
  std::vector<Field> fields;
  for (const StoredType& part : stored.parts) fields.push_back({part.name, own_type(part)});
  return Type::structure(std::move(fields));
}

}  // namespace

std::vector<Field> parquet_columns(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file,
                                   const std::string& path) {
  const auto read = [&] {
    const duckdb::shared_ptr<duckdb::BaseFileReader> reader =
        open_parquet(client, std::move(file), 0, utf8::repair(path));
    std::vector<Field> columns;
    for (const std::string& name : stored_names(*reader)) {
      columns.push_back({name, own_type(prepare_column(*reader, columns.size(), {.on_repair = [] {}}))});
    }
    return columns;
  };
  return blaming([&] { return BlamedFile{path}; }, read);
}

Type column_type(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file, const std::string& column) {
  const std::vector<Field> columns = parquet_columns(client, std::move(file), "a file");
  const auto found = std::ranges::find(columns, column, &Field::name);
  if (found == columns.end()) throw Error(ErrorCode::UnknownName, "a file lacks the column " + column);
  return found->type;
}

}  // namespace dipper::engine::duck

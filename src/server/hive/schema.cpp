#include "server/hive/schema.h"

#include <algorithm>
#include <array>

namespace dipper::server::hive {
namespace {

std::int32_t type_id(Kind kind, std::int32_t version) {
  // In the order of their ids. The second String stands for a user-defined type.
  constexpr std::array kById{Kind::Boolean,
                             Kind::TinyInt,
                             Kind::SmallInt,
                             Kind::Int,
                             Kind::BigInt,
                             Kind::Float,
                             Kind::Double,
                             Kind::String,
                             Kind::Timestamp,
                             Kind::Binary,
                             Kind::Array,
                             Kind::Map,
                             Kind::Struct,
                             Kind::Union,
                             Kind::String,
                             Kind::Decimal,
                             Kind::Void,
                             Kind::Date,
                             Kind::Varchar,
                             Kind::Char,
                             Kind::YearMonthInterval,
                             Kind::DayTimeInterval,
                             Kind::Instant};
  constexpr std::int32_t kVersionWithIntervals = 7;
  if (kind == Kind::Union) kind = Kind::String;  // JDBC's drivers fail on it.
  if (version < kVersionWithIntervals && (Type(kind).is_interval() || kind == Kind::Instant)) kind = Kind::String;
  return static_cast<std::int32_t>(std::ranges::find(kById, kind) - kById.begin());
}

wire::ColumnType column_type(const Type& type, std::int32_t version) {
  wire::ColumnType described;
  wire::PlainType& plain = described.entries.emplace_back().plain;
  plain.id = type_id(type.kind, version);
  const auto qualify = [&](const char* name, int number) {
    plain.__isset.qualifiers = true;
    plain.qualifiers.named[name].__set_number(number);
  };
  if (type.kind == Kind::Varchar || type.kind == Kind::Char) qualify("characterMaximumLength", type.precision);
  if (type.kind == Kind::Decimal) {
    qualify("precision", type.precision);
    qualify("scale", type.scale);
  }
  return described;
}

}  // namespace

wire::Schema schema_of(const execution::Result& result, bool has_headings, std::int32_t version) {
  wire::Schema schema;
  for (const Field& field : result.columns) {
    const std::size_t index = schema.columns.size();
    wire::ColumnDescription& column = schema.columns.emplace_back();
    column.name = has_headings ? result.headings.at(index) : field.name;
    column.type = column_type(field.type, version);
    column.position = static_cast<std::int32_t>(index + 1);
  }
  return schema;
}

}  // namespace dipper::server::hive

#include "common/types/type.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "common/strings/text.h"

namespace dipper {
namespace {

constexpr auto kNames = std::to_array<std::string_view>({"void",
                                                         "boolean",
                                                         "tinyint",
                                                         "smallint",
                                                         "int",
                                                         "bigint",
                                                         "decimal",
                                                         "float",
                                                         "double",
                                                         "string",
                                                         "varchar",
                                                         "char",
                                                         "binary",
                                                         "date",
                                                         "timestamp",
                                                         "timestamp with local time zone",
                                                         "interval_year_month",
                                                         "interval_day_time",
                                                         "array",
                                                         "map",
                                                         "struct",
                                                         "uniontype"});

Type nested(Kind kind, std::vector<Field> fields) {
  Type type(kind);
  type.fields = std::move(fields);
  return type;
}

}  // namespace

Type::Type(Kind of) : kind(of) {}

Type Type::decimal(int precision, int scale) {
  Type type = sized(Kind::Decimal, precision);
  type.scale = scale;
  return type;
}

Type Type::sized(Kind kind, int length) {
  Type type(kind);
  type.precision = length;
  return type;
}

Type Type::array(Type element) { return nested(Kind::Array, {{"element", std::move(element)}}); }

Type Type::map(Type key, Type value) {
  return nested(Kind::Map, {{"key", std::move(key)}, {"value", std::move(value)}});
}

Type Type::structure(std::vector<Field> fields) { return nested(Kind::Struct, std::move(fields)); }

Type Type::union_of(const std::vector<Type>& alternatives) {
  Type type(Kind::Union);
  for (const Type& alternative : alternatives) {
    type.fields.push_back({fmt::format("tag_{}", type.fields.size()), alternative});
  }
  return type;
}

bool Type::contains(Kind wanted) const {
  return kind == wanted || std::ranges::any_of(fields, [&](const Field& field) { return field.type.contains(wanted); });
}

const Type& Type::element() const { return fields.at(0).type; }
const Type& Type::key() const { return fields.at(0).type; }
const Type& Type::value() const { return fields.at(1).type; }

std::string Type::name() const {
  const std::string_view base = kNames.at(static_cast<std::size_t>(kind));
  if (kind == Kind::Decimal) return fmt::format("{}({},{})", base, precision, scale);
  if (kind == Kind::Char || kind == Kind::Varchar) return fmt::format("{}({})", base, precision);
  if (!is_nested()) return std::string(base);
  std::vector<std::string> parts;
  parts.reserve(fields.size());
  for (const Field& field : fields) parts.push_back((kind == Kind::Struct ? field.name + ":" : "") + field.type.name());
  return fmt::format("{}<{}>", base, join(parts, ","));
}

bool Type::operator==(const Type& other) const {
  return kind == other.kind && precision == other.precision && scale == other.scale && fields == other.fields;
}

std::vector<std::string> names_of(const std::vector<Field>& fields) {
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

std::vector<Type> types_of(const std::vector<Field>& fields) {
  std::vector<Type> types;
  for (const Field& field : fields) types.push_back(field.type);
  return types;
}

}  // namespace dipper

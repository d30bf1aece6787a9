#include "iceberg/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"

namespace dipper::iceberg {
namespace {

struct TypeEntry {
  std::string_view name;
  Kind in_hive;
};

/// In the order of TypeId.
constexpr auto kTypes = std::to_array<TypeEntry>({
    {"unknown", Kind::Void},
    {"boolean", Kind::Boolean},
    {"int", Kind::Int},
    {"long", Kind::BigInt},
    {"float", Kind::Float},
    {"double", Kind::Double},
    {"decimal", Kind::Decimal},
    {"date", Kind::Date},
    {"time", Kind::String},
    {"timestamp", Kind::Timestamp},
    {"timestamptz", Kind::Instant},
    {"timestamp_ns", Kind::Timestamp},
    {"timestamptz_ns", Kind::Instant},
    {"string", Kind::String},
    {"uuid", Kind::String},
    {"fixed", Kind::Binary},
    {"binary", Kind::Binary},
    {"struct", Kind::Struct},
    {"list", Kind::Array},
    {"map", Kind::Map},
});

const TypeEntry& entry_of(TypeId id) { return kTypes.at(static_cast<std::size_t>(id)); }

const NestedField* find_in(const std::vector<NestedField>& fields, std::int32_t id) {
  for (const NestedField& field : fields) {
    if (field.id == id) return &field;
    if (const NestedField* inner = find_in(field.type.fields, id)) return inner;
  }
  return nullptr;
}

std::int32_t highest_in(const std::vector<NestedField>& fields) {
  std::int32_t highest = 0;
  for (const NestedField& field : fields) highest = std::max({highest, field.id, highest_in(field.type.fields)});
  return highest;
}

FieldType new_type(const Field& column, std::int32_t& last_id) {
  const Type& type = column.type;
  if (type.is_text()) return {TypeId::String};
  if (type.is_integer()) return {type.kind == Kind::BigInt ? TypeId::Long : TypeId::Int};
  if (type.kind == Kind::Binary) return {TypeId::Binary};
  if (type.kind == Kind::Decimal) return {TypeId::Decimal, type.precision, type.scale};
  const auto* const entry = std::ranges::find(kTypes, type.kind, &TypeEntry::in_hive);
  if (entry == kTypes.end() || type.is_void()) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("`{}` has the type {}, which Iceberg lacks", column.name, type.name()),
                Hint{"give it another type, with CAST if it comes from a query"});
  }
  FieldType result{static_cast<TypeId>(entry - kTypes.begin())};
  std::vector<Field> parts = type.fields;
  if (type.kind == Kind::Array) parts = {{"element", type.element()}};
  if (type.kind == Kind::Map) parts = {{"key", type.key()}, {"value", type.value()}};
  result.fields = new_fields(parts, last_id);
  if (type.kind == Kind::Map) result.fields[0].required = true;
  return result;
}

}  // namespace

std::string FieldType::name() const {
  if (id == TypeId::Unsupported) return spelling;
  if (id == TypeId::Decimal) return fmt::format("decimal({}, {})", precision, scale);
  if (id == TypeId::Fixed) return fmt::format("fixed[{}]", precision);
  return std::string(entry_of(id).name);
}

FieldType FieldType::named(const std::string& spelling) {
  const std::string text = lower(spelling);
  const std::size_t bracket = std::min(text.find_first_of("(["), text.size());
  std::vector<int> sizes;
  if (bracket < text.size()) {
    for (const std::string_view size : split(trim(std::string_view(text).substr(bracket), "()[]"), ',')) {
      sizes.push_back(parse_number<int>(trim(size)).value_or(-1));
    }
  }
  const std::string_view word = trim(std::string_view(text).substr(0, bracket));
  const auto id = static_cast<TypeId>(std::ranges::find(kTypes, word, &TypeEntry::name) - kTypes.begin());
  if (id == TypeId::Fixed && sizes.size() == 1 && sizes[0] >= 0) return {id, sizes[0]};
  if (id == TypeId::Decimal && sizes.size() == 2 && sizes[0] >= 1 && sizes[0] <= kMaxPrecision && sizes[1] >= 0 &&
      sizes[1] <= sizes[0]) {
    return {id, sizes[0], sizes[1]};
  }
  if (id < TypeId::Struct && id != TypeId::Fixed && id != TypeId::Decimal && sizes.empty()) return {id};
  return {.id = TypeId::Unsupported, .spelling = spelling};
}

bool FieldType::operator==(const FieldType& other) const = default;

const NestedField* Schema::find(std::int32_t field_id) const { return find_in(fields, field_id); }

std::int32_t Schema::highest_id() const { return highest_in(fields); }

Type hive_type(const NestedField& field) {
  const FieldType& type = field.type;
  switch (type.id) {
    case TypeId::Unsupported:
      throw Error(ErrorCode::Unsupported, fmt::format("the field {} has Iceberg's type {}, which Dipper lacks",
                                                      excerpt(field.name), excerpt(type.spelling)));
    case TypeId::Decimal:
      return Type::decimal(type.precision, type.scale);
    case TypeId::List:
      return Type::array(hive_type(type.fields[0]));
    case TypeId::Map:
      return Type::map(hive_type(type.fields[0]), hive_type(type.fields[1]));
    case TypeId::Struct: {
      std::vector<Field> fields;
      for (const NestedField& each : type.fields) fields.push_back({lower(each.name), hive_type(each)});
      return Type::structure(std::move(fields));
    }
    default:
      return entry_of(type.id).in_hive;
  }
}

/// One level is numbered before the levels below it, as a REST catalog numbers a new table's fields.
std::vector<NestedField> new_fields(const std::vector<Field>& columns, std::int32_t& last_id) {
  std::vector<NestedField> fields;
  for (const Field& column : columns) fields.push_back({++last_id, column.name});
  for (std::size_t index = 0; index < fields.size(); ++index) fields[index].type = new_type(columns[index], last_id);
  return fields;
}

}  // namespace dipper::iceberg

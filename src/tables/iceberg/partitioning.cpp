#include "tables/iceberg/partitioning.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"

namespace dipper::tables {
namespace {

using TransformKind = iceberg::Transform::Kind;

const iceberg::NestedField& transform_source(const hiveql::PartitionTransform& given, const iceberg::Schema& schema) {
  const iceberg::NestedField* source = nullptr;
  for (const std::string& name : given.column) {
    if (source != nullptr && source->type.id != iceberg::TypeId::Struct) {
      throw Error(ErrorCode::WrongType,
                  fmt::format("`{}` is not a struct, so no field of it can partition the table", source->name),
                  given.position);
    }
    const std::vector<iceberg::NestedField>& fields = source != nullptr ? source->type.fields : schema.fields;
    std::vector<std::string> names;
    for (const iceberg::NestedField& field : fields) names.push_back(lower(field.name));
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw Error(ErrorCode::UnknownName,
                  fmt::format("there is no column `{}` to partition by", join(given.column, ".")), suggest(name, names),
                  given.position);
    }
    source = &fields[found - names.begin()];
  }
  return *source;
}

iceberg::Transform checked_transform(const hiveql::PartitionTransform& given, const iceberg::NestedField& source) {
  const bool has_size = given.transform == "bucket" || given.transform == "truncate";
  iceberg::Transform transform =
      iceberg::Transform::named(has_size ? fmt::format("{}[{}]", given.transform, given.size) : given.transform);
  if (transform.kind == TransformKind::Unknown) {
    throw has_size
        ? Error(ErrorCode::InvalidArgument,
                fmt::format("the number in {}() must be from 1 to {}", given.transform, INT32_MAX), given.position)
        : Error(ErrorCode::Unsupported, fmt::format("Dipper lacks the transform {}", excerpt(given.transform)));
  }
  if (transform.takes(source.type) && !source.type.is_nested()) return transform;
  throw Error(ErrorCode::WrongType,
              fmt::format("a table cannot be partitioned by the {} of `{}`, whose Iceberg type is {}", given.transform,
                          join(given.column, "."), source.type.name()),
              given.position);
}

bool is_unit_of_time(TransformKind kind) { return kind >= TransformKind::Year && kind <= TransformKind::Hour; }

/// The name that Iceberg's own library gives the field.
std::string usual_field_name(const std::string& column, const iceberg::Transform& transform) {
  switch (transform.kind) {
    case TransformKind::Identity:
      return column;
    case TransformKind::Bucket:
      return column + "_bucket";
    case TransformKind::Truncate:
      return column + "_trunc";
    case TransformKind::Void:
      return column + "_null";
    default:
      return column + "_" + transform.name();
  }
}

/// Other engines refuse a name that also means another column, or another field of any spec.
std::string free_field_name(const iceberg::PartitionField& field, const iceberg::Schema& schema,
                            const std::vector<iceberg::PartitionField>& others) {
  std::set<std::string> taken;
  for (const iceberg::PartitionField& other : others) {
    if (other.source_id == field.source_id && other.transform == field.transform) return other.name;
    taken.insert(lower(other.name));
  }
  for (const iceberg::NestedField& column : schema.fields) {
    if (column.id != field.source_id) taken.insert(lower(column.name));
  }
  const std::string usual =
      usual_field_name(join(names_to_field(schema.fields, field.source_id), "."), field.transform);
  std::string name = usual;
  for (std::int64_t number = std::max(field.transform.size, 1); taken.contains(lower(name)); ++number) {
    name = fmt::format("{}_{}", usual, number);
  }
  return name;
}

}  // namespace

std::vector<std::string> names_to_field(const std::vector<iceberg::NestedField>& fields, std::int32_t id) {
  for (const iceberg::NestedField& field : fields) {
    std::vector<std::string> names = names_to_field(field.type.fields, id);
    if (field.id != id && names.empty()) continue;
    names.insert(names.begin(), field.name);
    return names;
  }
  return {};
}

std::vector<iceberg::PartitionField> spec_fields(const std::vector<hiveql::PartitionTransform>& transforms,
                                                 const iceberg::Schema& schema,
                                                 const std::vector<iceberg::PartitionSpec>& earlier) {
  std::vector<iceberg::PartitionField> known;
  for (const iceberg::PartitionSpec& spec : earlier) std::ranges::copy(spec.fields, std::back_inserter(known));
  std::vector<iceberg::PartitionField> fields;
  for (const hiveql::PartitionTransform& given : transforms) {
    const iceberg::NestedField& source = transform_source(given, schema);
    iceberg::PartitionField field{.source_id = source.id, .transform = checked_transform(given, source)};
    const auto repeats = [&](const iceberg::PartitionField& other) {
      return other.source_id == source.id &&
             (other.transform == field.transform ||
              (is_unit_of_time(other.transform.kind) && is_unit_of_time(field.transform.kind)));
    };
    if (std::ranges::any_of(fields, repeats)) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("the table is partitioned by `{}` twice", join(given.column, ".")),
                  Hint{"one unit of time is enough: a query is pruned by the longer units too"}, given.position);
    }
    field.name = free_field_name(field, schema, known);
    known.push_back(field);
    fields.push_back(std::move(field));
  }
  return fields;
}

std::vector<hiveql::PartitionTransform> spec_transforms(const iceberg::TableMetadata& metadata) {
  std::vector<hiveql::PartitionTransform> transforms;
  for (const iceberg::PartitionField& field : metadata.spec().fields) {
    if (field.transform.kind == TransformKind::Void) continue;
    const std::string name = field.transform.name();
    hiveql::PartitionTransform& transform =
        transforms.emplace_back(name.substr(0, name.find('[')), field.transform.size,
                                names_to_field(metadata.schema().fields, field.source_id));
    if (transform.column.empty()) transform.column = {field.name};
    std::ranges::transform(transform.column, transform.column.begin(), [](const auto& each) { return lower(each); });
  }
  return transforms;
}

}  // namespace dipper::tables

#include "tables/iceberg/identity_clause.h"

#include <fmt/format.h>

#include <algorithm>

#include "iceberg/values.h"
#include "tables/folder/partition_clause.h"
#include "tables/iceberg/operations.h"
#include "tables/iceberg/writer.h"

namespace dipper::tables {
namespace {

/// The index of the spec's field that takes a column as it is.
std::optional<std::size_t> identity_in(const iceberg::PartitionSpec& spec, std::int32_t column_id) {
  const auto found = std::ranges::find_if(spec.fields, [&](const iceberg::PartitionField& field) {
    return field.source_id == column_id && field.transform.kind == iceberg::Transform::Kind::Identity;
  });
  return found == spec.fields.end() ? std::nullopt : std::optional<std::size_t>(found - spec.fields.begin());
}

}  // namespace

IdentityClause::IdentityClause(const ReadScope& scope, const catalog::Table& table, const hiveql::PartitionSpec& spec)
    : metadata_(metadata_of(scope, table)) {
  if (spec.empty()) return;
  const std::vector<iceberg::NestedField>& fields = metadata_->schema().fields;
  const std::vector<Field> columns = hive_columns(metadata_->schema());
  std::vector<std::size_t> indexes;
  std::vector<Field> keys;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    if (!identity_in(metadata_->spec(), fields[index].id)) continue;
    indexes.push_back(index);
    keys.push_back(columns[index]);
  }
  if (keys.empty() && !metadata_->spec().is_unpartitioned()) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("`{}` is partitioned only by transforms, which PARTITION cannot name", table.name),
                Hint{"leave the clause out: each row's values choose its partition"}, spec[0].position);
  }
  catalog::Table keyed = table;
  keyed.partition_keys = stored_columns(definitions_of(keys, {}));
  for (const auto& [key, value] : PartitionClause(scope, keyed, spec).fixed()) {
    const iceberg::NestedField& field = fields[indexes[key]];
    fixed_[indexes[key]] = value;
    values_[field.id] = iceberg::from_hive(field, value);
  }
}

std::optional<iceberg::PartitionValues> IdentityClause::partition() const {
  iceberg::PartitionValues partition;
  for (const iceberg::PartitionField& field : metadata_->spec().fields) {
    const auto value = values_.find(field.source_id);
    const bool is_void = field.transform.kind == iceberg::Transform::Kind::Void;
    if (!is_void && value == values_.end()) return std::nullopt;
    partition.push_back(is_void ? Value()
                                : field.transform.apply(metadata_->find_field(field.source_id)->type, value->second));
  }
  return partition;
}

std::optional<bool> IdentityClause::holds(const iceberg::ContentFile& file) const {
  const auto spec = std::ranges::find(metadata_->specs, file.spec_id, &iceberg::PartitionSpec::id);
  std::optional<bool> holds = true;
  for (const auto& [id, value] : values_) {
    const std::optional<std::size_t> index = spec == metadata_->specs.end() ? std::nullopt : identity_in(*spec, id);
    if (index && file.partition.at(*index) != value) return false;
    if (!index) holds.reset();
  }
  return holds;
}

}  // namespace dipper::tables

#include "engine/files/iceberg/fields.h"

#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "engine/files/plan.h"
#include "iceberg/files.h"
#include "iceberg/values.h"

namespace dipper::engine::duck {
namespace {

using iceberg::ContentFile;
using iceberg::FieldType;
using iceberg::NameMapping;
using iceberg::NestedField;
using iceberg::TypeId;

const NameMapping* mapping_for(const iceberg::TableScan& scan, const ContentFile& file) {
  static const NameMapping kOfPositionDeletes{
      .fields = {{{"file_path"}, iceberg::kDeletedPathId}, {{"pos"}, iceberg::kDeletedPositionId}}};
  return file.content == ContentFile::Content::PositionDeletes ? &kOfPositionDeletes : scan.name_mapping();
}

const NameMapping* mapped(const NameMapping* parent, std::string_view name) {
  return parent != nullptr ? parent->find(name) : nullptr;
}

std::optional<std::int32_t> id_of(std::optional<std::int32_t> own, const NameMapping* names) {
  return own || names == nullptr ? own : names->field_id;
}

/// Has the stored values, which `held` turns into Iceberg's, read as their text.
template <typename Stored, typename Held>
void read_as_text(StoredType& stored, const FieldType& type, Held held) {
  stored.convert = [type, held](duckdb::Vector& source, duckdb::Vector& target, idx_t rows) {
    duckdb::UnaryExecutor::Execute<Stored, duckdb::string_t>(source, target, rows, [&](const Stored& value) {
      return duckdb::StringVector::AddString(target, iceberg::hive_value(type, held(value)).text());
    });
  };
}

void restate_leaf(StoredType& stored, const FieldType& type) {
  using Id = duckdb::LogicalTypeId;
  // The table's type says what a time means, whatever the file's writer noted.
  stored.is_instant = type.id == TypeId::Timestamptz || type.id == TypeId::TimestamptzNs;
  stored.clock.emplace();
  stored.julian_zone.reset();
  const Id id = stored.type.id();
  const auto of_micros = [](std::int64_t micros) {
    return Value::of_integer(calendar::floor_mod(micros, calendar::kMicrosPerDay));
  };
  if (type.id == TypeId::Time && (id == Id::TIME || id == Id::BIGINT)) {
    read_as_text<std::int64_t>(stored, type, of_micros);
  } else if (type.id == TypeId::Time && id == Id::TIME_TZ) {
    read_as_text<duckdb::dtime_tz_t>(stored, type,
                                     [=](duckdb::dtime_tz_t time) { return of_micros(time.time().micros); });
  } else if (type.id == TypeId::Uuid && id == Id::BLOB) {
    read_as_text<duckdb::string_t>(stored, type,
                                   [](const duckdb::string_t& bytes) { return Value::of_text(bytes.GetString()); });
  }
}

}  // namespace

FieldMatching::FieldMatching(const iceberg::TableScan& scan, const ContentFile& file, duckdb::BaseFileReader& reader)
    : file_(file), mapping_(mapping_for(scan, file)) {
  const std::vector<std::string> names = stored_names(reader);
  const std::vector<std::optional<std::int32_t>> ids = stored_ids(reader);
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (const auto id = id_of(ids[column], mapped(mapping_, names[column]))) columns_.try_emplace(*id, column);
  }
  if (columns_.empty() && mapping_ == nullptr) {
    throw Error(ErrorCode::BadRecord,
                fmt::format("the Iceberg table's file {} has no field ids, and the table has no name mapping",
                            iceberg::printable_location(file.location)),
                Hint{fmt::format("give the table the property {}", iceberg::kNameMappingProperty)});
  }
  if (file.content != ContentFile::Content::Data) return;
  const std::vector<iceberg::PartitionField>& fields = scan.table().spec(file.spec_id).fields;
  for (std::size_t place = 0; place < std::min(fields.size(), file.partition.size()); ++place) {
    if (fields[place].transform.kind != iceberg::Transform::Kind::Identity) continue;
    partition_.emplace(fields[place].source_id, file.partition[place]);
  }
}

std::optional<std::size_t> FieldMatching::find(const NestedField& field) const {
  const auto stored = columns_.find(field.id);
  if (stored == columns_.end() || field.type.id == TypeId::Unknown || partition_.contains(field.id)) {
    return std::nullopt;
  }
  return stored->second;
}

duckdb::Value FieldMatching::constant(const NestedField& field) const {
  if (file_.content != ContentFile::Content::Data) {
    throw iceberg::damaged("delete file", file_.location, fmt::format("it lacks the field {}", excerpt(field.name)));
  }
  const auto own = partition_.find(field.id);
  const Value value = own != partition_.end() ? own->second : iceberg::from_json(field.type, field.initial_default);
  return engine_value(iceberg::hive_value(field.type, value), iceberg::hive_type(field));
}

void FieldMatching::restate(StoredType& stored, const NestedField& field) const {
  restate(stored, field.type, mapped(mapping_, stored.name));
}

void FieldMatching::restate(StoredType& stored, const FieldType& type, const NameMapping* names) const {
  using Id = duckdb::LogicalTypeId;
  const Id id = stored.type.id();
  if (type.id == TypeId::Struct && id == Id::STRUCT) {
    restate_fields(stored.parts, type, names);
  } else if (type.id == TypeId::List && id == Id::LIST) {
    restate_item(stored.parts.at(0), type.fields[0].type, mapped(names, "element"));
  } else if (type.id == TypeId::Map && id == Id::MAP) {
    restate(stored.parts.at(0).parts.at(0), type.fields[0].type, mapped(names, "key"));
    restate(stored.parts.at(0).parts.at(1), type.fields[1].type, mapped(names, "value"));
  } else if (!type.is_nested()) {
    restate_leaf(stored, type);
  }
}

void FieldMatching::restate_item(StoredType& item, const FieldType& type, const NameMapping* names) const {
  if (!item.only_field || !item.is_group_the_item || type.id != TypeId::Struct) {
    item.only_field.reset();
    return restate(item, type, names);
  }
  // In an older list, the reader leaves out a struct that has only one field.
  StoredType field = item;
  field.name = *item.only_field;
  item = {.type = item.type, .parts = {std::move(field)}, .is_left_out = true};
  restate_fields(item.parts, type, names);
}

void FieldMatching::restate_fields(std::vector<StoredType>& parts, const FieldType& type,
                                   const NameMapping* names) const {
  std::vector<bool> is_found(type.fields.size());
  for (StoredType& part : parts) {
    const NameMapping* own = mapped(names, part.name);
    const auto field = std::ranges::find(type.fields, id_of(part.field_id, own).value_or(-1), &NestedField::id);
    // No field of a table has an empty name.
    part.name.clear();
    if (field == type.fields.end() || field->type.id == TypeId::Unknown) continue;
    part.name = lower(field->name);
    is_found[field - type.fields.begin()] = true;
    restate(part, field->type, own);
  }
  for (std::size_t index = 0; index < type.fields.size(); ++index) {
    if (is_found[index]) continue;
    const NestedField& field = type.fields[index];
    parts.push_back({.name = lower(field.name), .type = duckdb::LogicalType::SQLNULL});
    parts.back().convert = [value = constant(field)](duckdb::Vector& /*source*/, duckdb::Vector& target,
                                                     idx_t /*rows*/) { target.Reference(value); };
  }
}

}  // namespace dipper::engine::duck

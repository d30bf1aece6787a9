#include "tables/iceberg/schema_editor.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/strings/text.h"
#include "iceberg/schema_references.h"
#include "tables/iceberg/partitioning.h"

namespace dipper::tables {
namespace {

/// The beginnings of the properties whose keys end in a column's name.
constexpr auto kColumnPropertyPrefixes =
    std::to_array<std::string_view>({"write.metadata.metrics.column.", "write.parquet.bloom-filter-enabled.column.",
                                     "write.parquet.bloom-filter-fpp.column.", "write.parquet.stats-enabled.column."});

auto field_called(std::vector<iceberg::NestedField>& fields, const std::string& name) {
  return std::ranges::find(fields, lower(name), [](const iceberg::NestedField& field) { return lower(field.name); });
}

bool is_promotion(const iceberg::FieldType& from, const iceberg::FieldType& to) {
  using enum iceberg::TypeId;
  if (from.id == Decimal && to.id == Decimal) return from.scale == to.scale && from.precision <= to.precision;
  return (from.id == Int && to.id == Long) || (from.id == Float && to.id == Double);
}

void check_field_names(const std::vector<iceberg::NestedField>& fields) {
  std::set<std::string> names;
  for (const iceberg::NestedField& field : fields) {
    if (!names.insert(lower(field.name)).second) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("two columns are named `{}`", lower(field.name)),
                  Hint{"rename one; letter case makes no difference"});
    }
    if (field.type.id == iceberg::TypeId::Struct && field.type.fields.empty()) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("the struct `{}` would have no fields", field.name),
                  Hint{"drop the struct itself"});
    }
    check_field_names(field.type.fields);
  }
}

Error cannot_require(const hiveql::ColumnDefinition& column) {
  return {ErrorCode::Unsupported,
          fmt::format("`{}` cannot become NOT NULL, because the table's rows may lack it", column.name),
          Hint{"only CREATE TABLE takes NOT NULL"}, column.position};
}

std::vector<Field> declared_fields(const std::vector<hiveql::ColumnDefinition>& columns) {
  std::vector<Field> fields;
  for (const hiveql::ColumnDefinition& column : columns) fields.push_back({column.name, column.type});
  return fields;
}

}  // namespace

iceberg::Schema new_schema(const std::vector<hiveql::ColumnDefinition>& columns) {
  std::int32_t last_id = 0;
  iceberg::Schema schema{.fields = iceberg::new_fields(declared_fields(columns), last_id)};
  for (std::size_t index = 0; index < columns.size(); ++index) {
    schema.fields[index].doc = columns[index].comment;
    schema.fields[index].required = columns[index].not_null;
  }
  check_field_names(schema.fields);
  return schema;
}

SchemaEditor::SchemaEditor(iceberg::TableUpdate& update, std::string table)
    : update_(update),
      table_(std::move(table)),
      before_(update.result().schema()),
      root_{.id = iceberg::TypeId::Struct, .fields = before_.fields},
      last_id_(update.result().last_column_id) {}

SchemaEditor::Fields::iterator SchemaEditor::require_field(Fields& fields, const std::string& name,
                                                           Position position) const {
  if (const auto found = field_called(fields, name); found != fields.end()) return found;
  std::vector<std::string> names;
  for (const iceberg::NestedField& field : fields) names.push_back(lower(field.name));
  throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no column or field `{}` there", table_, name),
              suggest(name, names, "DESCRIBE lists the columns; write a.element.x in an array, and m.value.x in a map"),
              position);
}

iceberg::FieldType& SchemaEditor::parent_of(const hiveql::ColumnDefinition& column, bool may_be_part) {
  iceberg::FieldType* type = &root_;
  for (const std::string& name : column.parents) {
    if (type->id == iceberg::TypeId::Map && name == "key") {
      throw Error(ErrorCode::Unsupported, "Iceberg does not let a map's key change", column.position);
    }
    type = &require_field(type->fields, name, column.position)->type;
  }
  if (type->id == iceberg::TypeId::Struct || (may_be_part && type->is_nested())) return *type;
  throw Error(ErrorCode::WrongType, fmt::format("`{}` is not a struct", join(column.parents, ".")),
              Hint{"write a.element.x in an array, and m.value.x in a map"}, column.position);
}

void SchemaEditor::add(const hiveql::ColumnDefinition& column) {
  if (column.not_null) throw cannot_require(column);
  Fields& fields = parent_of(column).fields;
  fields.push_back(iceberg::new_fields({{column.name, column.type}}, last_id_)[0]);
  fields.back().doc = column.comment;
}

void SchemaEditor::change(const hiveql::AlterTable::ChangeColumn& request) {
  const hiveql::ColumnDefinition& to = request.to;
  const bool stays = request.name == to.name && !request.after;
  iceberg::FieldType& parent = parent_of(to, /*may_be_part=*/stays && request.name != "key");
  auto place = require_field(parent.fields, request.name, to.position);
  iceberg::NestedField field = *place;
  if (to.not_null && !field.required) throw cannot_require(to);
  if (!to.type.is_void()) retype(field, to.type, to.position);
  if (request.name != to.name) field.name = to.name;
  if (!to.comment.empty()) field.doc = to.comment;
  place = parent.fields.erase(place);
  if (request.after) {
    place =
        request.after->empty() ? parent.fields.begin() : require_field(parent.fields, *request.after, to.position) + 1;
  }
  parent.fields.insert(place, std::move(field));
}

void SchemaEditor::drop(const hiveql::ColumnDefinition& column, bool if_exists) {
  Fields& fields = parent_of(column).fields;
  if (if_exists && field_called(fields, column.name) == fields.end()) return;
  fields.erase(require_field(fields, column.name, column.position));
}

void SchemaEditor::replace(const std::vector<hiveql::ColumnDefinition>& columns) {
  retype_fields(root_.fields, declared_fields(columns), columns.at(0).position);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].not_null && !root_.fields[index].required) throw cannot_require(columns[index]);
    root_.fields[index].doc = columns[index].comment;
  }
}

void SchemaEditor::retype(iceberg::NestedField& field, const Type& type, Position position) {
  iceberg::FieldType& held = field.type;
  if (held.id == iceberg::TypeId::Struct && type.kind == Kind::Struct) {
    return retype_fields(held.fields, type.fields, position);
  }
  if (held.id == iceberg::TypeId::List && type.kind == Kind::Array) {
    return retype(held.fields[0], type.element(), position);
  }
  if (held.id == iceberg::TypeId::Map && type.kind == Kind::Map) {
    iceberg::NestedField key = held.fields[0];
    retype(key, type.key(), position);
    if (key != held.fields[0]) throw Error(ErrorCode::Unsupported, "Iceberg does not let a map's key change", position);
    return retype(held.fields[1], type.value(), position);
  }
  std::int32_t unused = 0;
  const iceberg::NestedField wanted = iceberg::new_fields({{field.name, type}}, unused)[0];
  // A uuid, for one, stays a uuid where the statement calls it STRING.
  if (iceberg::hive_type(wanted) == iceberg::hive_type(field)) return;
  if (!is_promotion(held, wanted.type)) {
    throw Error(
        ErrorCode::WrongType,
        fmt::format("`{}` cannot change from {} to {}", field.name, iceberg::hive_type(field).name(), type.name()),
        Hint{"Iceberg widens only INT to BIGINT, FLOAT to DOUBLE, and a DECIMAL's precision"}, position);
  }
  held = wanted.type;
}

void SchemaEditor::retype_fields(Fields& fields, const std::vector<Field>& wanted, Position position) {
  Fields result;
  std::string added;
  for (const Field& each : wanted) {
    const auto old = field_called(fields, each.name);
    if (old == fields.end()) {
      result.push_back(iceberg::new_fields({each}, last_id_)[0]);
      added = each.name;
      continue;
    }
    retype(result.emplace_back(std::move(*old)), each.type, position);
    fields.erase(old);
  }
  if (!added.empty() && !fields.empty()) {
    throw Error(
        ErrorCode::InvalidArgument,
        fmt::format("the statement drops `{}` and adds `{}`, which may be meant as a new name", fields[0].name, added),
        Hint{"write RENAME COLUMN, or drop and add in two statements"}, position);
  }
  fields = std::move(result);
}

void SchemaEditor::check_use(std::int32_t field_id, std::string_view use, std::string hint) const {
  if (before_.find(field_id) == nullptr || !names_to_field(root_.fields, field_id).empty()) return;
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("`{}` cannot be dropped, because `{}` is {} by it",
                          join(names_to_field(before_.fields, field_id), "."), table_, use),
              Hint{std::move(hint)});
}

/// Other engines refuse to open a table that fails one of these checks.
void SchemaEditor::check_uses() const {
  const iceberg::TableMetadata& table = update_.result();
  for (const iceberg::PartitionField& field : table.spec().fields) {
    check_use(field.source_id, "partitioned", "change that first, with SET PARTITION SPEC");
  }
  const std::string elsewhere = "change that first, in the engine that set it";
  for (const std::int32_t id : iceberg::sorted_by(table)) check_use(id, "sorted", elsewhere);
  for (const std::int32_t id : before_.identifier_field_ids) check_use(id, "keyed", elsewhere);
  for (const iceberg::PartitionSpec& spec : table.specs) {
    for (const iceberg::PartitionField& field : spec.fields) {
      const auto column = std::ranges::find(root_.fields, field.name, &iceberg::NestedField::name);
      if (column == root_.fields.end() || column->id == field.source_id) continue;
      if (const iceberg::NestedField* old = before_.find(column->id); old != nullptr && old->name == field.name) {
        continue;
      }
      throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` has a partition field called `{}`", table_, field.name),
                  Hint{"give the column another name"});
    }
  }
}

void SchemaEditor::rename_in_properties() {
  std::map<std::string, std::int32_t, std::less<>> ids;
  const auto gather = [&](const auto& again, const Fields& fields, const std::string& prefix) -> void {
    for (const iceberg::NestedField& field : fields) {
      ids.emplace(prefix + field.name, field.id);
      again(again, field.type.fields, prefix + field.name + ".");
    }
  };
  gather(gather, before_.fields, "");
  std::vector<std::string> removed;
  Properties added;
  for (const auto& [key, value] : update_.result().properties) {
    for (const std::string_view prefix : kColumnPropertyPrefixes) {
      const auto old = key.starts_with(prefix) ? ids.find(key.substr(prefix.size())) : ids.end();
      if (old == ids.end()) continue;
      const std::string name = join(names_to_field(root_.fields, old->second), ".");
      if (name != old->first) removed.push_back(key);
      if (name != old->first && !name.empty()) added.emplace(std::string(prefix) + name, value);
    }
  }
  update_.remove_properties(removed);
  update_.set_properties(added);
}

void SchemaEditor::finish() {
  if (root_.fields == before_.fields) return;
  if (root_.fields.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` would have no columns", table_), Hint{"drop the table"});
  }
  check_field_names(root_.fields);
  check_uses();
  rename_in_properties();
  update_.set_schema({.fields = root_.fields, .identifier_field_ids = before_.identifier_field_ids});
  iceberg::extend_name_mapping(update_);
}

}  // namespace dipper::tables

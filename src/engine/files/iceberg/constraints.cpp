#include "engine/files/iceberg/constraints.h"

#include <fmt/format.h>

#include "common/strings/text.h"

namespace dipper::engine::duck {

FieldConstraints::FieldConstraints(const iceberg::NestedField& field, std::string name)
    : field_(field), name_(std::move(name)) {
  for (const iceberg::NestedField& part : field.type.fields) {
    FieldConstraints inner(part, name_ + "." + lower(part.name));
    // No map has a NULL key.
    const bool is_key = field.type.id == iceberg::TypeId::Map && &part == field.type.fields.data();
    if (is_key ? inner.checks_rows() : !inner.is_empty()) parts_.push_back(std::move(inner));
  }
}

void FieldConstraints::check(const formats::ColumnReader& column, std::size_t begin, std::size_t end) const {
  if (!checks_rows() && !column.may_hold_null()) return;
  const iceberg::FieldType& type = field_.type;
  for (std::size_t row = begin; row < end; ++row) {
    if (column.is_null(row)) {
      if (!field_.required) continue;
      throw Error(ErrorCode::InvalidArgument, fmt::format("the column `{}` is required, so it cannot be NULL", name_),
                  Hint{"give it a value with coalesce, or leave such rows out with WHERE"});
    }
    if (type.id == iceberg::TypeId::Fixed && std::ssize(column.text(row)) != type.precision) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("the column `{}` is a {}, so it cannot hold {} bytes", name_,
                                                          type.name(), column.text(row).size()));
    }
    for (const FieldConstraints& part : parts_) {
      const duckdb_list_entry items =
          type.id == iceberg::TypeId::Struct ? duckdb_list_entry{row, 1} : column.items(row);
      part.check(column.child(&part.field_ - type.fields.data()), items.offset, items.offset + items.length);
    }
  }
}

}  // namespace dipper::engine::duck

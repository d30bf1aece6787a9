#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/vectors/column.h"
#include "iceberg/schema.h"

namespace dipper::engine::duck {

/// What an Iceberg field asks of its values beyond their Hive type: that required fields are not NULL, and that a
/// `fixed` has its length. The field must outlive the object. Thread-safe.
class FieldConstraints {
 public:
  /// `name` is such as `address.zip`, for messages.
  FieldConstraints(const iceberg::NestedField& field, std::string name);

  /// Whether any value passes.
  [[nodiscard]] bool is_empty() const { return !checks_rows() && !field_.required; }
  /// Throws InvalidArgument unless the rows from `begin` to before `end` pass.
  void check(const formats::ColumnReader& column, std::size_t begin, std::size_t end) const;

 private:
  [[nodiscard]] bool checks_rows() const { return !parts_.empty() || field_.type.id == iceberg::TypeId::Fixed; }

  const iceberg::NestedField& field_;
  std::string name_;
  /// The parts that have constraints.
  std::vector<FieldConstraints> parts_;
};

}  // namespace dipper::engine::duck

#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "iceberg/manifest.h"
#include "tables/kind.h"

namespace dipper::tables {

/// A PARTITION clause on an Iceberg table, whose keys are the columns that the current spec takes as they are.
class IdentityClause {
 public:
  /// Throws Error.
  IdentityClause(const ReadScope& scope, const catalog::Table& table, const hiveql::PartitionSpec& spec);

  /// The values that the clause gives, in their Hive types, by the column's index.
  [[nodiscard]] const std::map<std::size_t, Value>& fixed() const { return fixed_; }
  /// The one partition that the clause names. Empty unless it gives a value for every field of the spec.
  [[nodiscard]] std::optional<iceberg::PartitionValues> partition() const;
  /// Whether the file's partition has the clause's values. Empty if the file's spec does not tell.
  [[nodiscard]] std::optional<bool> holds(const iceberg::ContentFile& file) const;

 private:
  iceberg::MetadataPtr metadata_;
  std::map<std::size_t, Value> fixed_;
  /// The same values as Iceberg holds them, by field id.
  std::map<std::int32_t, Value> values_;
};

}  // namespace dipper::tables

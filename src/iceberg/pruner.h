#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "iceberg/manifest.h"
#include "iceberg/predicate.h"

namespace dipper::iceberg {

/// Tells from metadata where no row can pass a predicate. `may_match` is false only if that is certain. Thread-safe.
class Pruner {
 public:
  /// The predicate's values have the types that `schema` gives their fields.
  Pruner(const TableMetadata& table, const Schema& schema, Predicate predicate);

  /// The fields whose metrics `may_match` looks at.
  [[nodiscard]] const std::set<std::int32_t>& field_ids() const { return field_ids_; }

  [[nodiscard]] bool may_match(const Manifest& manifest) const;
  [[nodiscard]] bool may_match(std::int32_t spec_id, const PartitionValues& partition) const;
  /// Goes by the partition and, for a data file, by the columns' bounds and counts.
  [[nodiscard]] bool may_match(const ContentFile& file) const;

 private:
  /// What the predicate implies for the partitions of one spec. Its fields are places in the spec.
  struct Projection {
    Predicate predicate;
    std::vector<FieldType> types;
  };

  Predicate predicate_;
  std::set<std::int32_t> field_ids_;
  std::map<std::int32_t, FieldType> types_;
  std::set<std::int32_t> columns_;
  std::map<std::int32_t, Projection> projections_;
};

/// Whether the two files' metrics allow them an equal value of the field. NULL equals NULL. `is_column` is false for
/// a field of a struct.
bool may_share_value(const NestedField& field, bool is_column, const ContentFile& left, const ContentFile& right);

}  // namespace dipper::iceberg

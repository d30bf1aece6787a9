#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/table_metadata.h"

namespace dipper::iceberg {

inline constexpr const char* kNameMappingProperty = "schema.name-mapping.default";

/// The ids of a field and its parts, for files that were written without ids. A table's columns are the `fields` of a
/// mapping without names.
struct NameMapping {
  std::vector<std::string> names;
  std::optional<std::int32_t> field_id;
  std::vector<NameMapping> fields;

  /// Empty if the table has none. Throws BadRecord.
  static std::optional<NameMapping> of(const TableMetadata& table);
  /// The one of `fields` that has this name, or null.
  [[nodiscard]] const NameMapping* find(std::string_view name) const;
};

}  // namespace dipper::iceberg

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "iceberg/manifest.h"

namespace dipper::iceberg {

/// A primitive field, and what manifests record of it by the table's `write.metadata.metrics.*` properties.
struct Leaf {
  enum class Mode : std::uint8_t { None, Counts, Bounds };

  const NestedField* field = nullptr;
  /// The column's index, and then the index among its parent's fields at each level.
  std::vector<std::size_t> place;
  /// Whether the field lies in a list or a map. Only its size is then recorded.
  bool is_repeated = false;
  Mode mode = Mode::Bounds;
  /// The most characters or bytes that a bound of a string or a binary value keeps.
  std::size_t length = SIZE_MAX;

  [[nodiscard]] bool has_counts() const { return !is_repeated && mode != Mode::None; }
  /// Records bounds that hold every value from `least` to `greatest`. Neither may be NULL or NaN.
  void set_bounds(FieldMetrics& metrics, const Value& least, const Value& greatest) const;
};

/// The leaves of the current schema, depth first, as a Parquet file orders its columns. The table must outlive them.
/// Throws InvalidArgument for an unknown mode.
std::vector<Leaf> leaves_of(const TableMetadata& table);

}  // namespace dipper::iceberg

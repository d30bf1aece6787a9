#pragma once

#include <duckdb.hpp>

#include <cstdint>
#include <limits>
#include <span>

#include "engine/files/parquet/writer/internals.h"
#include "iceberg/metrics.h"

namespace dipper::engine::duck {

/// What a footer does not tell of a float or a double: its NaNs, and the bounds of the other values.
struct RealMetrics {
  /// Looks at no row unless the leaf is such a number, and has metrics.
  static RealMetrics of(const iceberg::Leaf& leaf, duckdb::ColumnDataCollection& rows);
  void add(const RealMetrics& more);

  std::int64_t nans = 0;
  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
};

/// Sets a finished file's count of records, split offsets and metrics. `reals` has an item for each leaf.
void describe_file(iceberg::ContentFile& file, std::span<const iceberg::Leaf> leaves,
                   std::span<const WrittenGroup> groups, std::span<const RealMetrics> reals);

}  // namespace dipper::engine::duck

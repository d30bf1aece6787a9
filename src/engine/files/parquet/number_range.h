#pragma once

#include <duckdb.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>

#include <cstdint>
#include <limits>

namespace dipper::engine::duck {

/// The numbers that pass some comparisons with constants. DuckDB would make a pass for each, with a branch on each row.
class NumberRange {
 public:
  /// Returns false, and changes nothing, unless the comparison leaves a range of a type that this class can test.
  bool narrow(const duckdb::ConstantFilter& comparison);
  /// Keeps the `count` selected rows that are in the range, in their order, and returns how many.
  idx_t select(const duckdb::UnifiedVectorFormat& values, bool keeps_nulls, duckdb::SelectionVector& selection,
               idx_t count) const;

 private:
  duckdb::PhysicalType type_ = duckdb::PhysicalType::INVALID;
  std::int64_t least_ = INT64_MIN;
  std::int64_t greatest_ = INT64_MAX;
  double lowest_ = -std::numeric_limits<double>::infinity();
  /// NaN is above every number, so it passes only while there is no such bound.
  double highest_ = std::numeric_limits<double>::quiet_NaN();
};

}  // namespace dipper::engine::duck

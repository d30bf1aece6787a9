#pragma once

#include <duckdb.hpp>

#include <optional>

#include "common/types/type.h"
#include "engine/files/parquet/footer.h"

namespace dipper::engine::duck {

/// Turns a value stored in a Parquet file into the value that the writer meant: a time in microseconds in the right
/// time zone and calendar, or a wide decimal's digits. Thread-safe.
class StoredValues {
 public:
  /// Empty if the reader's values need no decoding for a column of `type`. `session` is the session's time zone.
  static std::optional<StoredValues> of(const StoredType& stored, const Type& type, const formats::TimeZone& session);

  /// The type of the decoded values: DATE, TIMESTAMP or VARCHAR.
  [[nodiscard]] duckdb::LogicalType type() const;
  /// Returns false if decoding lost information, so that writing the results back would change the data.
  [[nodiscard]] bool decode(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;

 private:
  explicit StoredValues(StoredType stored) : stored_(std::move(stored)) {}
  std::int64_t meant_time(std::int64_t micros, bool& is_whole) const;

  StoredType stored_;
  /// At most one is set. `to_clock_` turns instants into wall-clock times, and `from_clock_` does the reverse.
  std::optional<formats::TimeZone> to_clock_;
  std::optional<formats::TimeZone> from_clock_;
};

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb.hpp>

#include <optional>

#include "common/types/type.h"
#include "engine/files/parquet/footer.h"

namespace dipper::engine::duck {

/// Turns what a Parquet file stores into the value that its writer meant: a time in microseconds on the right clock
/// and calendar, or a wide decimal's digits. Thread-safe.
class StoredValues {
 public:
  /// Empty if the reader's own values serve a column of this type. `session` is the session's zone.
  static std::optional<StoredValues> of(const StoredType& stored, const Type& type, const formats::TimeZone& session);

  /// DATE, TIMESTAMP or VARCHAR.
  [[nodiscard]] duckdb::LogicalType type() const;
  /// False if writing a result to a file would not keep all that its source meant.
  [[nodiscard]] bool decode(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;

 private:
  explicit StoredValues(StoredType stored) : stored_(std::move(stored)) {}
  std::int64_t meant_time(std::int64_t micros, bool& is_whole) const;

  StoredType stored_;
  /// At most one is set: the clock on which an instant is read, or that whose reading becomes one.
  std::optional<formats::TimeZone> to_clock_;
  std::optional<formats::TimeZone> from_clock_;
};

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/type.h"
#include "formats/text/time_zone.h"

namespace dipper::engine::duck {

/// The type that a column has in a Parquet file, where a struct's fields have their names.
duckdb::LogicalType parquet_type(const Type& type);

/// Converts vectors between a Parquet file's type and a table's. Thread-safe.
class Reshape {
 public:
  /// Matches struct fields by name, in any letter case. Times that are instants show on the clock of `zone`, or UTC.
  /// Empty if the table's type cannot be read from the file's.
  static std::optional<Reshape> for_reading(const duckdb::LogicalType& stored, const Type& type,
                                            const std::optional<formats::TimeZone>& zone);
  /// To `parquet_type(type)`.
  static Reshape for_writing(const Type& type);

  /// Whether the stored values need no change, though their type may have another name.
  [[nodiscard]] bool keeps_values() const { return way_ == Way::Keep; }
  /// Whether the file has a struct field that the table lacks.
  [[nodiscard]] bool drops_fields() const;

  /// Throws DuckDB's ConversionException for a value that does not fit.
  void apply(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;

 private:
  enum class Way : std::uint8_t { Keep, Null, Cast, Text, Clock, List, Struct };

  explicit Reshape(Way way, Type type = {}) : way_(way), type_(std::move(type)) {}
  static std::optional<Reshape> of_fields(const duckdb::LogicalType& stored, const Type& type,
                                          const std::optional<formats::TimeZone>& zone);
  void write_text(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;

  Way way_;
  Type type_;
  formats::TimeZone zone_;
  std::vector<Reshape> children_;
  /// Which of its struct's stored fields this one comes from.
  std::size_t source_ = 0;
  bool drops_fields_ = false;
};

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "common/error.h"
#include "common/types/type.h"
#include "engine/files/parquet/stored_values.h"

namespace dipper::engine::duck {

/// The type that a column has in a Parquet file, where a struct's fields keep their declared names.
duckdb::LogicalType parquet_type(const Type& type);

/// Converts vectors between a Parquet file's type and a table's. Thread-safe.
class Reshape {
 public:
  struct Reading {
    /// The session's time zone.
    formats::TimeZone zone;
    /// If set, `apply` throws this error for a value that the table's type cannot hold without loss.
    std::shared_ptr<const Error> loss;
  };
  /// Matches struct fields by name, in any letter case. Empty if the table's type cannot be read from the file's.
  static std::optional<Reshape> for_reading(const StoredType& stored, const Type& type, const Reading& reading);
  /// Converts from `type` to `parquet_type(type)`.
  static Reshape for_writing(const Type& type);

  /// Whether the stored values need no change, though their type may have another name.
  [[nodiscard]] bool keeps_values() const { return way_ == Way::Keep; }
  /// Whether the file has a struct field that the table lacks.
  [[nodiscard]] bool drops_fields() const;

  /// Throws DuckDB's ConversionException for a value that does not fit.
  void apply(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;

 private:
  enum class Way : std::uint8_t { Keep, Null, Cast, Text, Decode, List, Struct };

  explicit Reshape(Way way, Type type = {}, std::shared_ptr<const Error> loss = {})
      : way_(way), type_(std::move(type)), loss_(std::move(loss)) {}
  static std::optional<Reshape> of_fields(const StoredType& stored, const Type& type, const Reading& reading);
  static std::optional<Reshape> of_scalar(const duckdb::LogicalType& stored, const Type& type, const Reading& reading);
  void cast(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;
  void write_text(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;

  Way way_;
  Type type_;
  std::shared_ptr<const Error> loss_;
  /// If set, values are decoded first and then passed to the only child.
  std::optional<StoredValues> decoder_;
  std::vector<Reshape> children_;
  /// For a struct's field: the index of the stored field that it is read from.
  std::size_t source_ = 0;
  bool drops_fields_ = false;
};

}  // namespace dipper::engine::duck

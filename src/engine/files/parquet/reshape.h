#pragma once

#include <duckdb.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "common/error.h"
#include "common/types/type.h"
#include "engine/files/parquet/declared_column.h"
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
    std::shared_ptr<const DeclaredColumn> declared;
    /// Whether `apply` fails for any value that the table's type cannot hold without loss.
    bool is_exact = false;
    /// The part of the column that is being read.
    DeclaredColumn::Place place;

    [[nodiscard]] Reading within(std::size_t part) const;
  };
  /// Matches struct fields by name, in any letter case, and the exact spelling wins. Empty if the table's type cannot
  /// be read from the file's. Throws BadRecord if a field's name is ambiguous.
  static std::optional<Reshape> for_reading(const StoredType& stored, const Type& type, const Reading& reading);
  /// Converts from `type` to `parquet_type(type)`.
  static Reshape for_writing(const Type& type);

  /// Whether the stored values need no change, though their type may have another name.
  [[nodiscard]] bool keeps_values() const { return way_ == Way::Keep; }
  /// Whether the file has a struct field that the table lacks.
  [[nodiscard]] bool drops_fields() const;

  /// Throws through DuckDB for a value that does not fit.
  void apply(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;

 private:
  /// `Wrap` makes each value the only stored field of a struct.
  enum class Way : std::uint8_t { Keep, Null, Cast, Text, Decode, List, Struct, Wrap, Convert };

  explicit Reshape(Way way) : way_(way) {}
  Reshape(Way way, Type type, Reading reading) : way_(way), type_(std::move(type)), reading_(std::move(reading)) {}
  static std::optional<Reshape> of_items(const StoredType& item, const Type& type, const Reading& reading);
  static std::optional<Reshape> of_entries(const StoredType& stored, const Type& type, const Reading& reading);
  static std::optional<Reshape> of_fields(Way way, const std::vector<StoredType>& stored, const Type& type,
                                          const Reading& reading);
  static std::optional<Reshape> of_scalar(const duckdb::LogicalType& stored, const Type& type, const Reading& reading);
  void cast(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;
  [[noreturn]] void fail_on(const duckdb::Value& unfit) const;
  void refuse_loss() const;
  void write_text(duckdb::Vector& source, duckdb::Vector& target, idx_t rows) const;

  Way way_;
  Type type_;
  Reading reading_;
  /// If set, values are decoded first and then passed to the only child.
  std::optional<StoredValues> decoder_;
  decltype(StoredType::convert) convert_;
  std::vector<Reshape> children_;
  /// For a struct's field: the index of the stored field that it is read from.
  std::size_t source_ = 0;
  bool drops_fields_ = false;
};

}  // namespace dipper::engine::duck

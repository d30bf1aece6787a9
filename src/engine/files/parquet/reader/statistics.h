#pragma once

#include <duckdb/common/multi_file/base_file_reader.hpp>

#include <cstdint>
#include <functional>
#include <string>

namespace dipper::engine::duck {

/// What footers say of a column, in one row group or in many.
struct ColumnFacts {
  void add(const ColumnFacts& more);

  std::uint64_t rows = 0;
  /// Both are NULL if a row group that has values gives no bounds, or none has values.
  duckdb::Value least = duckdb::Value();
  duckdb::Value greatest = duckdb::Value();
  bool has_values = false;
  bool has_nulls = false;
  /// Whether the facts come from Dipper's own writer, which is DuckDB's. Those of other writers are only estimates.
  bool is_certain = true;
  /// The distinct values of the row group that has the most, and of all added up. Both are 0 if any does not say.
  std::uint64_t most_distinct = 0;
  std::uint64_t summed_distinct = 0;
};

// Each `reader` here comes from `open_parquet`.

/// The rows that a scan of the file would give.
std::uint64_t row_count(duckdb::BaseFileReader& reader);
/// How many pieces the footer describes, which is a measure of its size.
std::uint64_t chunk_count(duckdb::BaseFileReader& reader);
/// The column must have been prepared, and must not be nested.
ColumnFacts column_facts(duckdb::BaseFileReader& reader, std::size_t column);

/// Whether every row group has a dictionary for the column, which must not be nested.
bool has_dictionaries(duckdb::BaseFileReader& reader, std::size_t column);
/// Has the reader pass over the row groups whose bounds for a prepared column fail the test.
void skip_groups(duckdb::BaseFileReader& reader, std::size_t column,
                 const std::function<bool(const duckdb::Value& least, const duckdb::Value& greatest)>& may_pass);

/// The same for the row groups in which a prepared column of strings cannot have this value.
void skip_groups_without(duckdb::BaseFileReader& reader, std::size_t column, const std::string& text);

/// The least and the greatest of the signed integers that hold a column's values. They are less than 2^63 apart.
struct Bounds {
  std::int64_t least = 0;
  std::int64_t greatest = 0;
};

/// DuckDB indexes arrays by values whose bounds it was told, so a damaged file must not get one past those.
class BoundsCheck {
 public:
  explicit BoundsCheck(Bounds bounds) : bounds_(bounds) {}

  [[nodiscard]] bool holds_for(duckdb::Vector& values, std::size_t rows);

 private:
  template <typename Integer>
  bool holds_as(duckdb::Vector& values, std::size_t rows);

  Bounds bounds_;
  /// The id of the last dictionary that was looked at, and whether all of it lay within the bounds.
  std::string dictionary_;
  bool is_dictionary_within_ = false;
};

}  // namespace dipper::engine::duck

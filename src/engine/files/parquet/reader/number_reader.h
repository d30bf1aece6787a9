#pragma once

#include <column_reader.hpp>

namespace dipper::engine::duck {

/// DuckDB's reader of a column whose stored numbers are its values, except that it copies them in runs and not one at
/// a time. Null for any other column.
duckdb::unique_ptr<duckdb::ColumnReader> number_reader(const duckdb::ParquetReader& file,
                                                       const duckdb::ParquetColumnSchema& column);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/planner/table_filter.hpp>

#include <cstdint>

namespace dipper::engine::duck {

/// What a filter runs on. The reader runs the first of its filters on a column's dictionary.
enum class Filtered : std::uint8_t { Values, Dictionary, RowNumbers };

/// A copy of a scan's filter for a file's reader. DuckDB skips only whole row groups by the bound of an ORDER BY with a
/// LIMIT, by IN and by OR. Where that is cheap, the copy also drops rows, so that the reader skips their other columns.
duckdb::unique_ptr<duckdb::TableFilter> for_rows(const duckdb::TableFilter& filter, const duckdb::LogicalType& type,
                                                 Filtered what);

}  // namespace dipper::engine::duck

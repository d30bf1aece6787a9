#pragma once

#include <duckdb/common/multi_file/multi_file_states.hpp>

#include "engine/files/plan.h"

namespace dipper::engine::duck {

/// Sets up a Parquet file's reader to return a scan's columns and apply `filters`, which may be null. As in Hive,
/// columns match by name in any letter case, a missing column is NULL, and the table's type wins.
/// Returns false if no row of the file can pass the filters. Throws WrongType or InvalidArgument.
bool map_columns(duckdb::ClientContext& client, const FilePlan& plan, const lake::DataFile& file,
                 const duckdb::vector<duckdb::ColumnIndex>& columns, const duckdb::TableFilterSet* filters,
                 duckdb::MultiFileReaderData& opened);

}  // namespace dipper::engine::duck

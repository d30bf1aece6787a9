#pragma once

#include <duckdb/common/multi_file/multi_file_states.hpp>

#include "engine/files/plan.h"

namespace dipper::engine::duck {

/// Tells the reader of a Parquet file how to give a scan's columns and apply its filters, which may be null. As in
/// Hive, columns match by name in any letter case, a missing one is NULL, and the table's type wins.
/// False if no row of the file can pass. Throws WrongType or InvalidArgument.
bool map_columns(duckdb::ClientContext& client, const FilePlan& plan, const lake::DataFile& file,
                 const duckdb::vector<duckdb::ColumnIndex>& columns, const duckdb::TableFilterSet* filters,
                 duckdb::MultiFileReaderData& opened);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/common/multi_file/base_file_reader.hpp>

#include "iceberg/table_scan.h"

namespace dipper::engine::duck {

/// Reads the task's position deletes, deletion vectors and equality deletes, and gives the filter that leaves their
/// rows out. Null if the task has no deletes. Throws Error, or DuckDB's exceptions. Thread-safe.
duckdb::unique_ptr<duckdb::DeleteFilter> delete_filter(duckdb::ClientContext& client, const iceberg::TableScan& scan,
                                                       const iceberg::FileTask& task);

}  // namespace dipper::engine::duck

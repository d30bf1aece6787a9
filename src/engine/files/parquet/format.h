#pragma once

#include "engine/files/format.h"

namespace dipper::engine::duck {

inline constexpr const char* kParquetScan = "parquet_table";

const FileFormat& parquet_format();
/// Throws, through DuckDB, if the plan's Parquet files have rows, but none has any of the table's columns. A plan that
/// is cut into tasks needs this call first, because a task sees only some of the files.
void require_declared_column(duckdb::ClientContext& client, const FilePlan& plan);

// The declarations below are for use within this folder only.
void register_parquet_scan(duckdb::ExtensionLoader& loader);
const FilePlan& parquet_plan(const duckdb::FunctionData& data);
void set_parquet_plan(duckdb::FunctionData& data, FilePlan plan);
class Survey;
/// Null unless the scan's plan uses footers, and those could be read.
const std::shared_ptr<const Survey>& parquet_survey(duckdb::ClientContext& client, const duckdb::FunctionData& data);
/// Whether the table's columns match a file's columns by position instead of by name.
bool is_by_position(const lake::Definition& table);

}  // namespace dipper::engine::duck

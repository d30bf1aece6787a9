#pragma once

#include "engine/files/format.h"

namespace dipper::engine::duck {

inline constexpr const char* kParquetScan = "parquet_table";

const FileFormat& parquet_format();

// The declarations below are for use within this folder only.
void register_parquet_scan(duckdb::ExtensionLoader& loader);
const FilePlan& parquet_plan(const duckdb::FunctionData& data);
/// Whether the table's columns match a file's columns by position instead of by name.
bool is_by_position(const lake::Definition& table);

}  // namespace dipper::engine::duck

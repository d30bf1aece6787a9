#pragma once

#include "engine/files/format.h"

namespace dipper::engine::duck {

inline constexpr const char* kParquetScan = "parquet_table";

const FileFormat& parquet_format();

// The parts of the format, for its own folder.
void register_parquet_scan(duckdb::ExtensionLoader& loader);
const FilePlan& parquet_plan(const duckdb::FunctionData& data);
/// Whether the table's columns are the file's in their order, whatever their names.
bool is_by_position(const lake::Definition& table);

}  // namespace dipper::engine::duck

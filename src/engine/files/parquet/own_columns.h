#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/types/type.h"
#include "storage/storage.h"

namespace duckdb {
class ClientContext;
}

/// The Hive types that read a Parquet file's columns whole. Both functions throw DuckDB's exceptions, or Error.
namespace dipper::engine::duck {

/// Implements `FileFormat::columns_in`.
std::vector<Field> parquet_columns(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file,
                                   const std::string& path);
/// Implements `FileFormat::stored_type`.
Type column_type(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file, const std::string& column);

}  // namespace dipper::engine::duck

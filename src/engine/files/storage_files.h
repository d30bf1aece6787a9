#pragma once

#include <duckdb/common/file_system.hpp>
#include <duckdb/common/open_file_info.hpp>

#include <functional>
#include <memory>
#include <string>

#include "storage/storage.h"

/// DuckDB can name no file. Its Parquet reader and writer are handed ones that `storage/` has opened.
namespace dipper::engine::duck {

inline constexpr const char* kHandedFolder = "dipper://";
inline constexpr const char* kHandedFile = "dipper://file";

duckdb::unique_ptr<duckdb::FileSystem> handed_files();

/// What DuckDB opens to read the file. A scan keeps a handle for as long as the name stays the same, so each of its
/// files needs another number.
duckdb::OpenFileInfo hand_over(std::unique_ptr<storage::Reader> file, std::size_t number);

/// Runs a step that opens kHandedFile for writing. The writer must outlive what the step makes.
void hand_over(storage::Writer& file, const std::function<void()>& open);

}  // namespace dipper::engine::duck

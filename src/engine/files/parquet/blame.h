#pragma once

#include <exception>
#include <string>

#include "engine/duck/bridge.h"

namespace dipper::engine::duck {

struct BlamedFile {
  std::string path;
  /// Whether a table's metadata names the file, so that it cannot just be moved away.
  bool is_indexed = false;
};

/// Whether a failure in reading a Parquet file comes from the file's contents, and does not yet name the file.
bool is_files_fault(const duckdb::ErrorData& failure);
Error unreadable_parquet(const BlamedFile& file, const duckdb::ErrorData& failure);

/// Runs a step that reads a Parquet file, and blames the file that `file` gives for DuckDB's failures.
template <typename Step, typename File>
auto blaming(File file, Step step) {
  try {
    return guarded(step);
  } catch (const std::exception& thrown) {
    const duckdb::ErrorData failure(thrown);
    if (!is_files_fault(failure)) throw;
    throw_through_duckdb(unreadable_parquet(file(), failure));
  }
}

}  // namespace dipper::engine::duck

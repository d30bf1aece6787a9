#pragma once

#include <duckdb/common/multi_file/multi_file_function.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "engine/files/parquet/reader/statistics.h"
#include "storage/storage.h"

/// This folder adapts DuckDB's Parquet reader. Its other headers need DuckDB's copy of Thrift.
namespace dipper::engine::duck {

/// Reads the file's footer. `number` is as for `hand_over`, and `path` is for messages. Throws Error, or any other
/// exception if the file is damaged.
duckdb::shared_ptr<duckdb::BaseFileReader> open_parquet(duckdb::ClientContext& client,
                                                        std::shared_ptr<storage::Reader> file, std::size_t number,
                                                        std::string path);

/// Has the reader fail if the column that was last asked of it holds a value outside the bounds.
void expect_within(duckdb::BaseFileReader& reader, Bounds bounds);

/// Reads the columns that have been asked of the reader, on the calling thread and in order.
void read_chunks(duckdb::ClientContext& client, duckdb::BaseFileReader& reader,
                 const std::function<void(duckdb::DataChunk&)>& visit);

/// What a scan over such readers must have in place of DuckDB's own interface.
duckdb::unique_ptr<duckdb::MultiFileReaderInterface> parquet_interface();

}  // namespace dipper::engine::duck

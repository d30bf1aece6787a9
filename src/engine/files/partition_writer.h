#pragma once

#include <duckdb.hpp>

#include <cstdint>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <vector>

#include "engine/database.h"
#include "engine/files/encoder.h"

namespace dipper::engine::duck {

/// The state that all partition writers of one target share.
struct Encoding {
  Encoding(duckdb::ClientContext& of, const FileTarget& to);

  duckdb::ClientContext& client;
  const FileTarget& target;
  /// The most memory that a row group's rows take before they are encoded.
  std::uint64_t group_bytes;
  std::unique_ptr<FileEncoder> encoder;
};

/// Gathers one partition's rows into row groups, and the row groups into files of the layout's size. Threads encode row
/// groups in parallel. Calls throw Error or DuckDB's exceptions. `add` is thread-safe.
class PartitionWriter {
 public:
  PartitionWriter(const Encoding& encoding, std::string partition);

  /// The chunk's first columns must be the columns that the files store.
  void add(duckdb::DataChunk& rows);
  void finish();

 private:
  void begin_file();
  void write_group(std::unique_lock<std::mutex> gathering);

  const Encoding& encoding_;
  std::string partition_;
  std::mutex gathering_;
  duckdb::unique_ptr<duckdb::ColumnDataCollection> group_;
  /// Locked shared to write to the file, and exclusively to finish the file.
  std::shared_mutex writing_;
  std::unique_ptr<FileWriter> file_;
};

}  // namespace dipper::engine::duck

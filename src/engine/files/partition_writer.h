#pragma once

#include <duckdb.hpp>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/files/destination.h"

namespace dipper::engine::duck {

/// The state that all partition writers of one target share.
struct Encoding {
  Encoding(duckdb::ClientContext& of, const FileTarget& to);

  /// The most memory that a row group's rows take before they are encoded.
  static std::uint64_t most_group_bytes(duckdb::ClientContext& client, const lake::Layout& layout);
  /// Adds a chunk's first columns to a group, which it makes if that is null.
  void append(duckdb::DataChunk& rows, RowGroup& group) const;
  /// Encodes a query's rows as one group.
  [[nodiscard]] EncodedGroup encode_all(RowGroup rows) const;
  /// Creates one file at a time, so that threads do not race to make the same folders.
  [[nodiscard]] std::unique_ptr<FileWriter> create(const std::string& partition) const;

  duckdb::ClientContext& client;
  const FileTarget& target;
  std::uint64_t group_bytes;
  std::unique_ptr<Destination> destination;
  const FileEncoder& encoder;
  mutable std::mutex creating;
};

/// Gathers one partition's rows into row groups, and the row groups into files of the layout's size. Threads encode row
/// groups in parallel. Calls throw Error or DuckDB's exceptions. `add` is thread-safe.
class PartitionWriter {
 public:
  PartitionWriter(const Encoding& encoding, std::string partition);

  /// The chunk's first columns must be the columns that the files store.
  void add(duckdb::DataChunk& rows);
  /// The group follows the rows that were added before.
  void add(EncodedGroup rows);
  void finish();

 private:
  void write_gathered(std::unique_lock<std::mutex> gathering);
  void write(EncodedGroup rows);

  const Encoding& encoding_;
  std::string partition_;
  std::mutex gathering_;
  RowGroup group_;
  std::mutex writing_;
  std::unique_ptr<FileWriter> file_;
};

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb.hpp>

#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "engine/database.h"
#include "engine/files/encoder.h"
#include "formats/vectors/column.h"

namespace dipper::engine::duck {

/// What tells the partitions of one chunk's rows apart.
struct PartitionKeys {
  /// Rows that are equal in these columns have the same partition.
  std::vector<formats::ColumnReader> columns;
  /// The columns that a partition follows from, where they are others.
  std::vector<formats::ColumnReader> sources;
  /// What the readers read.
  std::deque<duckdb::Vector> vectors;
};

/// The files of a FileTarget: which partition a row has, and how a partition gets a file. Calls throw Error or DuckDB's
/// exceptions. Only `create` is not thread-safe.
class Destination {
 public:
  /// The client and the target must outlive the destination.
  static std::unique_ptr<Destination> of(duckdb::ClientContext& client, const FileTarget& target);
  virtual ~Destination() = default;

  [[nodiscard]] virtual const FileEncoder& encoder() const = 0;
  [[nodiscard]] virtual bool is_partitioned() const = 0;
  [[nodiscard]] virtual PartitionKeys keys_of(duckdb::DataChunk& rows) const = 0;
  /// The name of a row's partition. A table that is not partitioned takes no keys.
  [[nodiscard]] virtual std::string partition_of(const PartitionKeys& keys, std::size_t row) const = 0;
  virtual std::unique_ptr<FileWriter> create(const std::string& partition) = 0;
};

}  // namespace dipper::engine::duck

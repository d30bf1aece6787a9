#pragma once

#include <duckdb.hpp>
#include <duckdb/function/copy_function.hpp>

#include <memory>

#include "storage/storage.h"

namespace dipper::engine::duck {

using RowGroup = duckdb::unique_ptr<duckdb::ColumnDataCollection>;

/// A row group in a format's bytes. Any file that its encoder opened can take it. The encoder must outlive it.
using EncodedGroup = duckdb::unique_ptr<duckdb::PreparedBatchData>;

/// Writes one file. Not thread-safe. Calls throw Error or DuckDB's exceptions.
class FileWriter {
 public:
  virtual ~FileWriter() = default;

  virtual void write(EncodedGroup rows) = 0;
  /// Whether the file has passed the layout's `file_bytes`.
  virtual bool is_full() = 0;
  virtual void finish() = 0;
};

/// The state that one statement's writers of one table share. Thread-safe.
class FileEncoder {
 public:
  virtual ~FileEncoder() = default;

  /// The types that a row group holds.
  [[nodiscard]] virtual const duckdb::vector<duckdb::LogicalType>& types() const = 0;
  /// The rows that a group should have, if memory allows.
  [[nodiscard]] virtual std::size_t group_rows() const = 0;
  /// Fills the empty chunk `stored` with the first columns of `rows`, in the types that a row group holds.
  virtual void convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const = 0;
  [[nodiscard]] virtual EncodedGroup encode(RowGroup rows) const = 0;
  /// The encoder must outlive the writer.
  [[nodiscard]] virtual std::unique_ptr<FileWriter> open(std::unique_ptr<storage::Writer> file) const = 0;
};

}  // namespace dipper::engine::duck

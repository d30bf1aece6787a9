#pragma once

#include <duckdb.hpp>

#include <memory>

#include "storage/storage.h"

namespace dipper::engine::duck {

using RowGroup = duckdb::unique_ptr<duckdb::ColumnDataCollection>;

/// Writes one file. `write` and `is_full` are thread-safe. Calls throw Error or DuckDB's exceptions.
class FileWriter {
 public:
  virtual ~FileWriter() = default;

  virtual void write(RowGroup rows) = 0;
  /// Whether the file has passed the layout's `file_bytes`.
  virtual bool is_full() = 0;
  virtual void finish() = 0;
};

/// The state that one statement's writers of one table share. Thread-safe.
class FileEncoder {
 public:
  virtual ~FileEncoder() = default;

  /// Fills the empty chunk `stored` with the first columns of `rows`, in the types that a row group holds.
  virtual void convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const = 0;
  /// The encoder must outlive the writer.
  [[nodiscard]] virtual std::unique_ptr<FileWriter> open(std::unique_ptr<storage::Writer> file) const = 0;
};

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb.h>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include "common/types/type.h"
#include "formats/vectors/column.h"

namespace dipper::formats {

struct LogicalTypeDeleter {
  void operator()(duckdb_logical_type type) const noexcept { duckdb_destroy_logical_type(&type); }
};
using LogicalTypeHandle = std::unique_ptr<std::remove_pointer_t<duckdb_logical_type>, LogicalTypeDeleter>;

/// The DuckDB type that stores a Hive type.
LogicalTypeHandle storage_type(const Type& type);

/// Owns room for kBatchRows rows of some columns.
class Batch {
 public:
  explicit Batch(std::vector<Type> types);

  ColumnWriter& writer(std::size_t column) { return writers_[column]; }
  std::span<ColumnWriter> writers() { return writers_; }
  /// The first `size` rows. The view is valid until the batch is written, cleared or viewed again.
  RowsView view(std::size_t size);
  /// Drops every row. References to the writers stay valid.
  void clear();

 private:
  struct ChunkDeleter {
    void operator()(duckdb_data_chunk chunk) const noexcept { duckdb_destroy_data_chunk(&chunk); }
  };

  [[nodiscard]] duckdb_vector vector(std::size_t column) const {
    return duckdb_data_chunk_get_vector(chunk_.get(), column);
  }

  std::vector<Type> types_;
  std::unique_ptr<std::remove_pointer_t<duckdb_data_chunk>, ChunkDeleter> chunk_;
  std::vector<ColumnWriter> writers_;
  std::vector<ColumnReader> readers_;
};

}  // namespace dipper::formats

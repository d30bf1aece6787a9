#pragma once

#include <cstddef>
#include <orc/Vector.hh>
#include <span>
#include <string>
#include <vector>

#include "formats/vectors/column.h"

namespace dipper::engine::duck::orcfile {

/// Fills the library's batches from columns, for writing. The batch of a union has a spare last alternative, which
/// takes its NULLs. Not thread-safe.
class BatchFiller {
 public:
  /// For a stripe whose time zone is so many hours behind UTC.
  explicit BatchFiller(int hours_behind) : hours_behind_(hours_behind) {}

  /// The batch points into the columns and into the filler, until the next call. Returns false if a TIMESTAMP is an
  /// instant within the last second of 1969, which ORC cannot tell from one a second later.
  [[nodiscard]] bool fill(std::span<const formats::ColumnReader> columns, std::size_t rows,
                          orc::ColumnVectorBatch& batch);

 private:
  /// For each row of a batch: the column's row, or kNull.
  using Rows = std::vector<std::size_t>;

  void fill_column(const formats::ColumnReader& column, const Rows& rows, orc::ColumnVectorBatch& batch);
  void fill_texts(const formats::ColumnReader& column, const Rows& rows, orc::StringVectorBatch& batch);
  void fill_times(const formats::ColumnReader& column, const Rows& rows, orc::TimestampVectorBatch& batch);
  void fill_union(const formats::ColumnReader& column, const Rows& rows, orc::UnionVectorBatch& batch);
  void fill_nested(const formats::ColumnReader& column, Rows rows, orc::ColumnVectorBatch& batch);

  int hours_behind_;
  bool has_ambiguous_time_ = false;
  /// The values of each CHAR column, with their spaces.
  std::vector<std::vector<char>> padded_;
};

}  // namespace dipper::engine::duck::orcfile

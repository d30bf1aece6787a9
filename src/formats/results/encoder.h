#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "formats/text/printout.h"
#include "formats/vectors/column.h"

namespace dipper::formats {

/// A batch of a result's rows, in the bytes that its client reads.
struct EncodedRows {
  /// A format that goes row by row has one lane, with a cell for each row. Another may have a lane for each column.
  std::vector<PrintedCells> lanes;
  std::size_t size = 0;

  /// Drops what the lanes held, and keeps their memory.
  void restart(std::size_t lane_count, std::size_t rows) {
    lanes.resize(lane_count);
    for (PrintedCells& lane : lanes) lane.restart(rows);
    size = rows;
  }
};

/// Encodes one result's batches, in any order and on many threads at once. It must own all that it uses, because the
/// engine's threads may call it until the query has stopped.
class RowEncoder {
 public:
  virtual ~RowEncoder() = default;

  /// Replaces what `into` holds.
  virtual void encode(const RowsView& rows, EncodedRows& into) const = 0;
};

/// Calls `step(first, count)` for blocks of rows, whose printed columns are small enough to stay in the cache.
template <typename Step>
void for_each_block(const RowsView& rows, Step step) {
  constexpr std::size_t kBlockRows = 128;
  for (std::size_t first = 0; first < rows.size; first += kBlockRows) {
    step(first, std::min(kBlockRows, rows.size - first));
  }
}

}  // namespace dipper::formats

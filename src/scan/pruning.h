#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kafka/record.h"
#include "scan/predicate.h"

namespace dipper::scan {

/// Maps times to offsets in a topic. The bounds may be looser than necessary, but are never wrong.
class TimeIndex {
 public:
  virtual ~TimeIndex() = default;
  /// An offset below which every record is earlier than `time`.
  virtual std::int64_t start_of(std::int32_t partition, std::int64_t time) = 0;
  /// An offset from which every record is at or after `time`, if the log's order guarantees one.
  virtual std::optional<std::int64_t> end_before(std::int32_t partition, std::int64_t time) = 0;
};

/// The parts of `ranges` that can hold a record that meets the predicate. Both lists are disjoint, and ordered by
/// partition and offset. The result has no empty range.
std::vector<kafka::Split> prune(const std::vector<kafka::Split>& ranges, const Predicate& predicate, TimeIndex& times);

/// The offsets of `ranges` that are not in `others`, which may overlap and come in any order.
std::vector<kafka::Split> without(const std::vector<kafka::Split>& ranges, const std::vector<kafka::Split>& others);

/// Cuts ranges into splits of at most `max_offsets` offsets, and keeps the order.
std::vector<kafka::Split> cut(const std::vector<kafka::Split>& ranges, std::int64_t max_offsets);

std::int64_t total_offsets(const std::vector<kafka::Split>& ranges);

}  // namespace dipper::scan

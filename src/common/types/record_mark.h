#pragma once

#include <cstdint>

namespace dipper {

/// Enough of a topic's record to know it again, and so to notice that other records have taken a log's offsets.
struct RecordMark {
  /// -1 for no record.
  std::int64_t offset = -1;
  /// -1 if the broker does not say.
  std::int32_t leader_epoch = -1;
  /// XXH3 of its key and value, seeded with its timestamp.
  std::uint64_t digest = 0;

  bool operator==(const RecordMark&) const = default;
};

}  // namespace dipper

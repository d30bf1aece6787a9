#pragma once

#include <cstdint>

namespace dipper {

/// Identifies a topic's record well enough to notice when a different record has taken its offset.
struct RecordMark {
  /// -1 for no record.
  std::int64_t offset = -1;
  /// -1 if the broker does not report the epoch.
  std::int32_t leader_epoch = -1;
  /// XXH3 of the record's key and value, seeded with the record's timestamp.
  std::uint64_t digest = 0;

  bool operator==(const RecordMark&) const = default;
};

}  // namespace dipper

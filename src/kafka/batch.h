#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kafka/compression.h"
#include "kafka/record.h"

namespace dipper::kafka {

/// One record batch of the format that Kafka 0.11 introduced, pointing into a Fetch reply.
struct Batch {
  /// Includes offsets that compaction has removed.
  OffsetRange offsets;
  std::int32_t leader_epoch = -1;
  Codec codec = Codec::None;
  bool stamped_by_broker = false;
  bool transactional = false;
  /// Holds a transaction marker, not the user's records.
  bool control = false;
  std::int64_t first_timestamp = 0;
  std::int64_t max_timestamp = 0;
  std::int64_t producer_id = 0;
  std::int32_t record_count = 0;
  /// The records, still compressed.
  std::string_view payload;
  std::uint32_t crc = 0;
  std::string_view covered_by_crc;

  /// Removes the first batch from `bytes`. Empty if they hold less than a whole one.
  /// Throws CorruptReply, or Unsupported for an older format.
  static std::optional<Batch> take(std::string_view& bytes);

  [[nodiscard]] bool crc_matches() const;
};

}  // namespace dipper::kafka

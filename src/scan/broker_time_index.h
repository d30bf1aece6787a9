#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "kafka/reader.h"
#include "scan/pruning.h"
#include "scan/snapshot.h"

namespace dipper::scan {

/// Finds times' offsets from the brokers, for all partitions at once. The snapshot must outlive it. Not thread-safe.
class BrokerTimeIndex final : public TimeIndex {
 public:
  BrokerTimeIndex(std::shared_ptr<kafka::Cluster> cluster, const Snapshot& snapshot, const Cancellation& cancellation);

  std::int64_t start_of(std::int32_t partition, std::int64_t time) override;
  std::optional<std::int64_t> end_before(std::int32_t partition, std::int64_t time) override;
  /// The offset of the first record at or after `time`, or else the log's end. Reads the log if the broker cannot say.
  std::int64_t first_at(std::int32_t partition, std::int64_t time);

 private:
  const kafka::FoundOffset& look_up(std::int32_t partition, std::int64_t time);
  // Both functions return a record without its bytes.
  std::optional<kafka::Record> first_of(const kafka::Split& split);
  std::optional<kafka::Record> first_of_last_epoch(const kafka::Split& split);
  kafka::Reader& reader();
  [[nodiscard]] kafka::OffsetRange log_of(std::int32_t partition) const;

  kafka::ReaderSource source_;
  const Snapshot& snapshot_;
  std::map<std::int64_t, kafka::FoundOffsets> answers_;
  std::optional<bool> broker_stamps_;
  std::unique_ptr<kafka::Reader> reader_;
};

}  // namespace dipper::scan

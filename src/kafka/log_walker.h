#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "common/buffer.h"
#include "kafka/batch.h"
#include "kafka/compression.h"
#include "kafka/protocol.h"
#include "kafka/record.h"

namespace dipper::kafka {

/// Walks the records of one Fetch reply in place. It leaves out transaction markers, aborted transactions and
/// offsets that were not asked for. Throws CorruptReply, LimitExceeded or Unsupported. Not thread-safe.
class LogWalker {
 public:
  LogWalker(std::size_t max_batch_bytes, bool check_crcs, Needs needs = {});

  /// Starts on a reply, whose bytes must outlive the walk and be followed by kReadPadding.
  /// Returns the offset to fetch next, which is `wanted.begin` if the reply holds no whole batch that reaches it.
  std::int64_t open(FetchReply reply, OffsetRange wanted);

  /// Fills `records` in offset order, from one large batch or several small ones. They live until the next call.
  /// Returns 0 at the reply's end.
  std::size_t next(std::span<Record> records);

  /// The records that have failed `Needs::may_match` since the last call.
  std::uint64_t take_passed_over() { return std::exchange(passed_over_, 0); }

  /// How many of the wanted offsets in the replies since the last call hold a record or a marker. For a batch that is
  /// wanted in part, it counts no more than there are.
  std::int64_t take_offsets_held() { return std::exchange(offsets_held_, 0); }

  /// Where the current batch starts, for error messages.
  [[nodiscard]] std::int64_t batch_offset() const { return batch_.offsets.begin; }

 private:
  bool open_next_batch();
  void gather_if_small();
  bool is_aborted();
  void read_marker();
  std::size_t read_records(std::span<Record> records);
  std::size_t count_records(std::span<Record> records);

  Decompressor decompressor_;
  bool check_crcs_;
  Needs needs_;
  std::uint64_t passed_over_ = 0;
  std::int64_t offsets_held_ = 0;
  OffsetRange wanted_;
  std::string_view batches_;
  /// Aborted transactions that have not begun yet, the earliest last.
  std::vector<AbortedTransaction> upcoming_aborts_;
  std::unordered_set<std::int64_t> aborting_producers_;

  Batch batch_;
  /// Whether the header says all that is needed, so that `records_` is not set.
  bool from_header_ = false;
  std::string_view records_;
  /// Whether `records_` stays in place when the next batch is opened.
  bool is_gathered_ = false;
  /// Copies of the small compressed batches that one call of `next` gives. It never grows.
  Buffer gathered_;
  std::int32_t records_left_ = 0;
  std::int64_t least_delta_ = 0;
};

}  // namespace dipper::kafka

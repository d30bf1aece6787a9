#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "scan/index/index.h"

namespace dipper::scan {

/// Summarises a partition's records, in offset order, as segments of an index file. The constructor's arguments must
/// outlive the writer. Not thread-safe.
class SegmentWriter {
 public:
  static constexpr std::size_t kBlockRecords = 2048;

  SegmentWriter(const Index& index, const Table& table, const Cancellation& cancellation);
  ~SegmentWriter();

  /// The most records that the next call to `add` takes.
  [[nodiscard]] std::size_t room() const { return kBlockRecords - block_records_; }
  void add(std::span<const kafka::Record> records);
  /// Whether the segment should end now.
  [[nodiscard]] bool is_full() const;
  /// Appends the segment, which covers the offsets up to `end`, to `body`, and begins the next segment.
  void finish(std::int64_t end, std::string& body);

 private:
  class Column;

  void end_block(std::int64_t end);

  std::vector<std::unique_ptr<Column>> columns_;
  std::vector<std::int64_t> ends_;
  std::string time_bounds_;
  std::size_t block_records_ = 0;
  std::size_t block_bytes_ = 0;
  Interval block_times_{INT64_MAX, INT64_MIN};
};

}  // namespace dipper::scan

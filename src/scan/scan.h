#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kafka/reader.h"
#include "scan/context.h"
#include "scan/pruning.h"
#include "scan/row_builder.h"
#include "scan/table.h"

namespace dipper::scan {

/// What one scan reads. It holds no connection, so it can be copied, compared and sent to another process.
struct Plan {
  std::shared_ptr<const Table> table;
  /// The topic when the ranges were chosen.
  Snapshot snapshot;
  /// Disjoint, and ordered by partition and offset.
  std::vector<kafka::Split> ranges;

  static Plan whole(std::shared_ptr<const Table> table, const Snapshot& snapshot);
  /// Drops ranges that cannot hold a record that meets the predicate.
  void narrow(const Predicate& predicate, Context& context);
};

/// Hands a plan's splits to any thread, in order. Thread-safe.
class SplitQueue {
 public:
  /// With `keeps_order`, all of a partition goes to one thread.
  SplitQueue(const Plan& plan, std::size_t threads, bool keeps_order);

  [[nodiscard]] std::size_t size() const { return shares_.size(); }
  /// Empty at the end.
  std::span<const kafka::Split> take();

 private:
  std::vector<kafka::Split> splits_;
  std::vector<std::span<const kafka::Split>> shares_;
  std::atomic<std::size_t> next_ = 0;
};

/// One thread's part in a scan: it reads splits until the queue is empty. Not thread-safe.
class Cursor {
 public:
  /// `selected` holds indexes into the table's columns.
  Cursor(const Plan& plan, std::vector<std::size_t> selected, std::shared_ptr<SplitQueue> queue,
         std::shared_ptr<Context> context);

  /// Writes up to kBatchRows rows and returns their number. It returns 0 at the end, and also if the broker is slow.
  std::size_t fill(std::span<formats::ColumnWriter> writers);
  [[nodiscard]] bool finished() const { return finished_; }
  /// Returns once `fill` may have more, or after the timeout.
  void wait(std::chrono::milliseconds timeout) { reader_->wait(timeout); }

 private:
  bool start_next_split();

  std::shared_ptr<const Table> table_;
  std::shared_ptr<SplitQueue> queue_;
  std::shared_ptr<Context> context_;
  std::unique_ptr<kafka::Reader> reader_;
  RowBuilder rows_;
  std::vector<kafka::Record> records_;
  std::optional<kafka::Split> split_;
  /// The splits that this thread has taken and not begun.
  std::span<const kafka::Split> share_;
  bool finished_ = false;
};

}  // namespace dipper::scan

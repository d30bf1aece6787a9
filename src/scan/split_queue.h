#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <queue>
#include <span>
#include <vector>

#include "scan/plan.h"

namespace dipper::scan {

/// Hands a plan's splits to any thread. Thread-safe.
class SplitQueue {
 public:
  virtual ~SplitQueue() = default;

  /// The most threads that the queue can keep busy.
  [[nodiscard]] virtual std::size_t width() const = 0;
  /// The number of splits, or 0 if the number depends on the rows that are read.
  [[nodiscard]] virtual std::size_t size() const { return 0; }
  /// Splits for one thread to read in the given order. Empty at the end.
  virtual std::vector<kafka::Split> take() = 0;
};

/// With `keeps_order`, all of a partition goes to one thread.
std::shared_ptr<SplitQueue> queue_in_order(const Plan& plan, std::size_t threads, bool keeps_order);

/// Tracks the first `limit` rows of an ORDER BY on the offset or the timestamp. `limit` must not be 0. Thread-safe.
class Leaders {
 public:
  Leaders(Metadata column, bool descending, std::size_t limit)
      : column_(column), descending_(descending), limit_(limit) {}

  [[nodiscard]] bool descending() const { return descending_; }
  [[nodiscard]] std::size_t limit() const { return limit_; }

  void offer(std::span<const std::int64_t> values);
  /// The predicate that a new row must meet to be among the first `limit` rows.
  [[nodiscard]] Predicate bar() const;

 private:
  Metadata column_;
  bool descending_;
  std::size_t limit_;
  mutable std::mutex mutex_;
  /// The leading values, with the last in sort order on top. A descending sort stores each value's complement.
  std::priority_queue<std::int64_t> first_;
};

/// A queue that starts with small splits at the leaders' end of the topic, and skips offsets that can no longer lead.
std::shared_ptr<SplitQueue> queue_for_leaders(Plan plan, std::shared_ptr<const Leaders> leaders,
                                              std::shared_ptr<Context> context);

}  // namespace dipper::scan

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

  /// The most threads that it can keep busy.
  [[nodiscard]] virtual std::size_t width() const = 0;
  /// The number of splits, or 0 if it depends on what is read.
  [[nodiscard]] virtual std::size_t size() const { return 0; }
  /// Splits for one thread to read in their order. Empty at the end.
  virtual std::vector<kafka::Split> take() = 0;
};

/// With `keeps_order`, all of a partition goes to one thread.
std::shared_ptr<SplitQueue> queue_in_order(const Plan& plan, std::size_t threads, bool keeps_order);

/// Follows the rows that reach an ORDER BY an offset or a timestamp with a LIMIT, which is not 0. Thread-safe.
class Leaders {
 public:
  Leaders(Metadata column, bool descending, std::size_t limit)
      : column_(column), descending_(descending), limit_(limit) {}

  [[nodiscard]] bool descending() const { return descending_; }
  [[nodiscard]] std::size_t limit() const { return limit_; }

  void offer(std::span<const std::int64_t> values);
  /// What a further row must meet to be among the first.
  [[nodiscard]] Predicate bar() const;

 private:
  Metadata column_;
  bool descending_;
  std::size_t limit_;
  mutable std::mutex mutex_;
  /// The first values, the last of them on top. In descending order, each is held as its complement.
  std::priority_queue<std::int64_t> first_;
};

/// Begins with small splits at the end where the leaders lie, and leaves out what can no longer join them.
std::shared_ptr<SplitQueue> queue_for_leaders(Plan plan, std::shared_ptr<const Leaders> leaders,
                                              std::shared_ptr<Context> context);

}  // namespace dipper::scan

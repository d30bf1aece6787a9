#include "scan/split_queue.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

namespace dipper::scan {
namespace {

constexpr std::int64_t kSmallSplit = 2'000;
constexpr std::int64_t kLargeSplit = 500'000;

/// Splits are large, so that the first fetch is a small part of each, and shrink near the end, so that the threads
/// finish together.
std::vector<kafka::Split> cut_evenly(const std::vector<kafka::Split>& ranges, std::size_t threads) {
  constexpr std::int64_t kMostSplits = 100'000;
  constexpr std::int64_t kFinestShare = 64;
  const auto thread_count = static_cast<std::int64_t>(threads);
  std::int64_t left = total_offsets(ranges);
  const std::int64_t least =
      std::max(std::clamp(left / (thread_count * kFinestShare), kSmallSplit, kLargeSplit / 8), left / kMostSplits);
  std::vector<kafka::Split> splits;
  for (auto [partition, rest] : ranges) {
    while (!rest.empty()) {
      const std::int64_t size =
          std::min(std::max(std::min(left / (thread_count * 2), kLargeSplit), least), rest.size());
      splits.push_back({partition, {rest.begin, rest.begin + size}});
      rest.begin += size;
      left -= size;
    }
  }
  return splits;
}

class OrderedQueue final : public SplitQueue {
 public:
  OrderedQueue(const std::vector<kafka::Split>& splits, bool keeps_order) : size_(splits.size()) {
    for (const kafka::Split& split : splits) {
      if (!keeps_order || shares_.empty() || shares_.back()[0].partition != split.partition) shares_.emplace_back();
      shares_.back().push_back(split);
    }
  }

  [[nodiscard]] std::size_t width() const override { return shares_.size(); }
  [[nodiscard]] std::size_t size() const override { return size_; }

  std::vector<kafka::Split> take() override {
    const std::size_t index = next_++;
    return index < shares_.size() ? shares_[index] : std::vector<kafka::Split>();
  }

 private:
  std::size_t size_;
  std::vector<std::vector<kafka::Split>> shares_;
  std::atomic<std::size_t> next_ = 0;
};

class LeaderQueue final : public SplitQueue {
 public:
  LeaderQueue(Plan plan, std::shared_ptr<const Leaders> leaders, std::shared_ptr<Context> context)
      : width_(plan.ranges.size() + (total_offsets(plan.ranges) / kLargeSplit)),
        unread_(std::move(plan)),
        leaders_(std::move(leaders)),
        context_(std::move(context)) {}

  [[nodiscard]] std::size_t width() const override { return width_; }

  std::vector<kafka::Split> take() override {
    const std::scoped_lock lock(mutex_);
    raise_bar();
    std::vector<kafka::Split>& ranges = unread_.ranges;
    if (ranges.empty()) return {};
    const bool descending = leaders_->descending();
    // The partitions take turns, and each goes on from where it is nearest to the front.
    const auto next = std::ranges::min_element(ranges, {}, [&](const kafka::Split& range) {
      return std::pair(sizes_[range.partition], descending ? -range.offsets.end : range.offsets.begin);
    });
    std::int64_t& last_size = sizes_[next->partition];
    last_size = std::min(std::max<std::int64_t>(last_size * 4, leaders_->limit()), kLargeSplit);
    const std::int64_t size = std::min(last_size, next->offsets.size());
    kafka::Split split = *next;
    if (descending) {
      split.offsets.begin = next->offsets.end -= size;
    } else {
      split.offsets.end = next->offsets.begin += size;
    }
    if (next->offsets.empty()) ranges.erase(next);
    return {split};
  }

 private:
  void raise_bar() {
    const Predicate bar = leaders_->bar();
    // A time costs a request to every broker.
    const bool is_worth_it =
        bar.column == Metadata::Offset || total_offsets(unread_.ranges) > kSmallSplit * std::ssize(unread_.ranges);
    if (bar == unread_.filter || !is_worth_it) return;
    unread_.filter = {};
    unread_.narrow(bar, *context_);
  }

  std::size_t width_;
  std::mutex mutex_;
  Plan unread_;
  std::shared_ptr<const Leaders> leaders_;
  std::shared_ptr<Context> context_;
  /// Of each partition's last split.
  std::map<std::int32_t, std::int64_t> sizes_;
};

}  // namespace

std::shared_ptr<SplitQueue> queue_in_order(const Plan& plan, std::size_t threads, bool keeps_order) {
  const std::int64_t chosen = plan.table->split_offsets();
  if (keeps_order) return std::make_shared<OrderedQueue>(plan.ranges, true);
  return std::make_shared<OrderedQueue>(chosen > 0 ? cut(plan.ranges, chosen) : cut_evenly(plan.ranges, threads),
                                        false);
}

void Leaders::offer(std::span<const std::int64_t> values) {
  const std::scoped_lock lock(mutex_);
  for (const std::int64_t value : values) {
    const std::int64_t place = descending_ ? ~value : value;
    if (first_.size() == limit_ && place >= first_.top()) continue;
    first_.push(place);
    if (first_.size() > limit_) first_.pop();
  }
}

Predicate Leaders::bar() const {
  const std::scoped_lock lock(mutex_);
  if (first_.size() < limit_) return {};
  const Interval values = descending_ ? Interval{~first_.top(), INT64_MAX} : Interval{INT64_MIN, first_.top()};
  return {Predicate::Kind::In, {}, column_, IntervalSet({values})};
}

std::shared_ptr<SplitQueue> queue_for_leaders(Plan plan, std::shared_ptr<const Leaders> leaders,
                                              std::shared_ptr<Context> context) {
  return std::make_shared<LeaderQueue>(std::move(plan), std::move(leaders), std::move(context));
}

}  // namespace dipper::scan

#include "scan/interval_set.h"

#include <algorithm>

namespace dipper::scan {

IntervalSet::IntervalSet(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::low);
  for (const Interval& next : intervals) {
    if (next.low > next.high) continue;
    if (!empty() && (next.low <= intervals_.back().high || next.low - 1 == intervals_.back().high)) {
      intervals_.back().high = std::max(intervals_.back().high, next.high);
    } else {
      intervals_.push_back(next);
    }
  }
}

bool IntervalSet::meets(Interval interval) const {
  const auto found = std::ranges::lower_bound(intervals_, interval.low, {}, &Interval::high);
  return found != intervals_.end() && std::max(found->low, interval.low) <= interval.high;
}

IntervalSet IntervalSet::complement() const {
  IntervalSet gaps;
  std::int64_t from = INT64_MIN;
  for (const Interval& interval : intervals_) {
    if (interval.low > from) gaps.intervals_.push_back({from, interval.low - 1});
    if (interval.high == INT64_MAX) return gaps;
    from = interval.high + 1;
  }
  gaps.intervals_.push_back({from, INT64_MAX});
  return gaps;
}

IntervalSet IntervalSet::intersect(const IntervalSet& other) const {
  IntervalSet both;
  auto left = intervals_.begin();
  auto right = other.intervals_.begin();
  while (left != intervals_.end() && right != other.intervals_.end()) {
    const Interval overlap{std::max(left->low, right->low), std::min(left->high, right->high)};
    if (overlap.low <= overlap.high) both.intervals_.push_back(overlap);
    ++(left->high < right->high ? left : right);
  }
  return both;
}

}  // namespace dipper::scan

#pragma once

#include <cstdint>
#include <vector>

namespace dipper::scan {

/// The whole numbers from `low` to `high`, both included. Closed ends can reach the limits of the type without
/// overflow.
struct Interval {
  std::int64_t low = INT64_MIN;
  std::int64_t high = INT64_MAX;

  bool operator==(const Interval&) const = default;
};

/// A set of 64-bit numbers.
class IntervalSet {
 public:
  /// The union of the intervals, which may be empty, overlap and come in any order.
  explicit IntervalSet(std::vector<Interval> intervals);
  IntervalSet() = default;
  static IntervalSet all() { return IntervalSet({Interval{}}); }

  /// The intervals are ascending and not empty, with a gap between neighbours.
  [[nodiscard]] const std::vector<Interval>& intervals() const { return intervals_; }
  [[nodiscard]] bool empty() const { return intervals_.empty(); }
  [[nodiscard]] bool contains(std::int64_t number) const { return meets({number, number}); }
  [[nodiscard]] bool meets(Interval interval) const;

  [[nodiscard]] IntervalSet complement() const;
  [[nodiscard]] IntervalSet intersect(const IntervalSet& other) const;
  bool operator==(const IntervalSet&) const = default;

 private:
  std::vector<Interval> intervals_;
};

}  // namespace dipper::scan

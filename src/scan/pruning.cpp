#include "scan/pruning.h"

#include <algorithm>
#include <map>

namespace dipper::scan {
namespace {

/// Each time is a request to every broker. Past this many, reading more is quicker than asking.
constexpr std::size_t kMaxTimeIntervals = 16;

/// The union or the intersection of some sets. The second is the complement of the union of the complements, so one
/// sort serves any number of them.
IntervalSet combine(Predicate::Kind kind, const std::vector<IntervalSet>& sets) {
  const bool any = kind == Predicate::Kind::Or;
  std::vector<Interval> gathered;
  for (const IntervalSet& set : sets) {
    std::ranges::copy((any ? set : set.complement()).intervals(), std::back_inserter(gathered));
  }
  return any ? IntervalSet(gathered) : IntervalSet(gathered).complement();
}

IntervalSet offsets_at(const IntervalSet& times, std::int32_t partition, TimeIndex& index) {
  std::vector<Interval> intervals = times.intervals();
  if (intervals.size() > kMaxTimeIntervals) intervals = {{intervals.front().low, intervals.back().high}};
  std::vector<Interval> offsets;
  for (const auto [low, high] : intervals) {
    const auto end = high == INT64_MAX ? std::nullopt : index.end_before(partition, high + 1);
    offsets.push_back({index.start_of(partition, low), end ? *end - 1 : INT64_MAX});
    if (!end) break;
  }
  return IntervalSet(offsets);
}

IntervalSet offsets_of(const Predicate& node, std::int32_t partition, TimeIndex& index) {
  if (node.kind == Predicate::Kind::In) {
    if (node.column == Metadata::Offset) return node.values;
    if (node.column == Metadata::Timestamp) return offsets_at(node.values, partition, index);
    return node.values.contains(partition) ? IntervalSet::all() : IntervalSet();
  }
  // The tests of the timestamp are gathered into one, so that BETWEEN and IN cost few look-ups.
  std::vector<IntervalSet> times;
  std::vector<IntervalSet> offsets;
  for (const Predicate& child : node.children) {
    const bool is_time = child.kind == Predicate::Kind::In && child.column == Metadata::Timestamp;
    is_time ? times.push_back(child.values) : offsets.push_back(offsets_of(child, partition, index));
  }
  offsets.push_back(offsets_at(combine(node.kind, times), partition, index));
  return combine(node.kind, offsets);
}

std::map<std::int32_t, std::vector<Interval>> by_partition(const std::vector<kafka::Split>& ranges) {
  std::map<std::int32_t, std::vector<Interval>> partitions;
  for (const auto& [partition, offsets] : ranges) {
    if (!offsets.empty()) partitions[partition].push_back({offsets.begin, offsets.end - 1});
  }
  return partitions;
}

/// The parts of the ranges that lie in what `allowed` gives for their partition.
template <typename Allowed>
std::vector<kafka::Split> within(const std::vector<kafka::Split>& ranges, Allowed allowed) {
  std::vector<kafka::Split> kept;
  for (const auto& [partition, offsets] : by_partition(ranges)) {
    const IntervalSet wanted = IntervalSet(offsets).intersect(allowed(partition));
    for (const auto [low, high] : wanted.intervals()) kept.push_back({partition, {low, high + 1}});
  }
  return kept;
}

}  // namespace

std::vector<kafka::Split> prune(const std::vector<kafka::Split>& ranges, const Predicate& predicate, TimeIndex& times) {
  const Predicate bounds = predicate.only([](const Predicate& test) { return !test.has_subject(); });
  return within(ranges, [&](std::int32_t partition) { return offsets_of(bounds, partition, times); });
}

std::vector<kafka::Split> without(const std::vector<kafka::Split>& ranges, const std::vector<kafka::Split>& others) {
  auto unwanted = by_partition(others);
  return within(ranges, [&](std::int32_t partition) { return IntervalSet(unwanted[partition]).complement(); });
}

std::vector<kafka::Split> cut(const std::vector<kafka::Split>& ranges, std::int64_t max_offsets) {
  std::vector<kafka::Split> splits;
  for (const auto& [partition, offsets] : ranges) {
    for (kafka::OffsetRange rest = offsets; !rest.empty(); rest.begin = splits.back().offsets.end) {
      splits.push_back({partition, {rest.begin, rest.begin + std::min(rest.size(), max_offsets)}});
    }
  }
  return splits;
}

std::int64_t total_offsets(const std::vector<kafka::Split>& ranges) {
  std::int64_t total = 0;
  for (const kafka::Split& range : ranges) total += range.offsets.size();
  return total;
}

}  // namespace dipper::scan

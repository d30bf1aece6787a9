#include "engine/aggregates/histogram.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

#include "engine/aggregates/stopping.h"

namespace dipper::engine {
namespace {

/// Vectors do not pay for fewer values.
constexpr std::size_t kFewValues = 16;

Bin merged_bin(Bin low, Bin high) {
  const double total = low.count + high.count;
  return {(low.value * (low.count / total)) + (high.value / total * high.count), total};
}

/// Merges neighbours that are at most `gap` apart, up to `merges` times.
void merge_within(Bins& bins, double gap, std::size_t merges) {
  std::size_t last = 0;
  for (const Bin next : std::span(bins).subspan(1)) {
    if (merges == 0 || next.value - bins[last].value > gap) {
      bins[++last] = next;
    } else {
      bins[last] = merged_bin(bins[last], next);
      --merges;
    }
  }
  bins.resize(last + 1);
}

template <typename Item, typename AsBin>
void join_sorted(std::span<const Bin> bins, std::span<Item> items, AsBin as_bin, Bins& result) {
  renew_scratch(result, bins.size() + items.size());
  auto bin = bins.begin();
  for (auto item = items.begin(); item != items.end();) {
    Bin next = as_bin(*item++);
    for (; item != items.end() && as_bin(*item).value == next.value; ++item) next.count += as_bin(*item).count;
    for (; bin != bins.end() && bin->value < next.value; ++bin) result.push_back(*bin);
    if (bin != bins.end() && bin->value == next.value) next.count += bin++->count;
    result.push_back(next);
  }
  result.insert(result.end(), bin, bins.end());
}

}  // namespace

void add_to_bins(Bins& bins, double value, std::size_t limit) {
  const auto place = bins.begin() + std::ranges::count_if(bins, [&](const Bin& bin) { return bin.value < value; });
  if (place != bins.end() && place->value == value) {
    place->count += 1;
    return;
  }
  bins.insert(place, {value, 1});
  if (bins.size() <= limit) return;
  std::size_t nearest = 1;
  double least = bins[1].value - bins[0].value;
  for (std::size_t index = 2; index < bins.size(); ++index) {
    const double gap = bins[index].value - bins[index - 1].value;
    nearest = gap < least ? index : nearest;
    least = std::min(least, gap);
  }
  bins[nearest - 1] = merged_bin(bins[nearest - 1], bins[nearest]);
  bins.erase(bins.begin() + static_cast<std::ptrdiff_t>(nearest));
}

void join_bins(std::span<const Bin> left, std::span<const Bin> right, Bins& result) {
  join_sorted(left, right, [](Bin bin) { return bin; }, result);
}

void join_bins(std::span<const Bin> bins, std::span<double> values, Bins& result) {
  sort_values(values);
  join_sorted(bins, values, [](double value) { return Bin{value, 1}; }, result);
}

void reduce_bins(Bins& bins, std::size_t limit, std::size_t slack) {
  std::vector<double> gaps;
  while (bins.size() > limit && bins.size() - limit > slack) {
    gaps.resize(bins.size() - 1);
    for (std::size_t index = 0; index < gaps.size(); ++index) gaps[index] = bins[index + 1].value - bins[index].value;
    // A merge widens the gaps beside it, so a pass makes fewer merges than it may.
    const std::size_t merges = bins.size() - limit;
    merge_within(bins, select_value(gaps, merges - 1), merges);
  }
}

void sort_values(std::span<double> values) {
  if (values.size() <= kFewValues) {
    std::ranges::sort(values);
  } else {
    hwy::VQSort(values.data(), values.size(), hwy::SortAscending());
  }
}

double select_value(std::span<double> values, std::size_t rank) {
  if (values.size() <= kFewValues) {
    std::ranges::sort(values);
  } else {
    hwy::VQSelect(values.data(), values.size(), rank, hwy::SortAscending());
  }
  return values[rank];
}

}  // namespace dipper::engine

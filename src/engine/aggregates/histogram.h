#pragma once

#include <cstddef>
#include <span>
#include <vector>

/// Values with their counts. Past a limit on the bins, the nearest are merged, as Ben-Haim and Tom-Tov describe.
namespace dipper::engine {

struct Bin {
  double value = 0;
  double count = 0;
};
/// In ascending order, with no value twice and no NaN.
using Bins = std::vector<Bin>;

/// Adds a value and then merges the two nearest bins if there are too many, as Hive does.
void add_to_bins(Bins& bins, double value, std::size_t limit);
/// Sets `result` to the bins of both. It must hold neither.
void join_bins(std::span<const Bin> left, std::span<const Bin> right, Bins& result);
/// Sets `result` to the bins together with some values, which it sorts.
void join_bins(std::span<const Bin> bins, std::span<double> values, Bins& result);
/// Merges many bins at a time, until at most `limit + slack` are left. Leaves at least `limit`.
void reduce_bins(Bins& bins, std::size_t limit, std::size_t slack = 0);

void sort_values(std::span<double> values);
/// Puts the value of this rank in its sorted place, and returns it.
double select_value(std::span<double> values, std::size_t rank);

}  // namespace dipper::engine

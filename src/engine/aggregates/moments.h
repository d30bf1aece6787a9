#pragma once

#include <optional>

#include "engine/functions/kernel.h"

namespace dipper::engine {

/// Means and sums of products of deviations, over the pairs in which neither is NULL.
struct Moments {
  double count = 0;
  double mean_x = 0;
  double mean_y = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;
};

/// Is called only for a group with a pair.
using Statistic = std::optional<double> (*)(const Moments&);

/// A statistic of the arguments `y` and `x`.
AccumulatorFactory statistic_of_pairs(Statistic statistic);
/// The variance, or with `is_root` the standard deviation.
AccumulatorFactory spread_of_values(int lost_degrees, bool is_root);

}  // namespace dipper::engine

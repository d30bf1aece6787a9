#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "engine/aggregates/frames.h"

namespace dipper::engine {

/// The quantiles that a call asks for.
struct Quantiles {
  enum class Method : std::uint8_t {
    /// Between the two nearest values.
    Continuous,
    /// The first value at or past the fraction.
    Discrete,
    /// Between the bin that reaches the fraction and the bin before it.
    Approximate,
  };

  /// A value, with the count of lesser values and of equal ones. Only the approximate method reads the counts.
  struct Place {
    double value = 0;
    double before = 0;
    double count = 0;
  };

  /// Writes a number or an array, as the result's type says. `place_of(rank)` gives the Place of a rank from 0.
  template <typename PlaceOf>
  void write(double total, PlaceOf place_of, formats::ColumnWriter& result, std::size_t row) const {
    if (total == 0) return result.set_null(row);
    if (result.type().is_floating()) return result.set_real(row, at(fractions[0], total, place_of));
    std::size_t item = result.set_items(row, fractions.size());
    for (const double fraction : fractions) result.child(0).set_real(item++, at(fraction, total, place_of));
  }

  template <typename PlaceOf>
  [[nodiscard]] double at(double fraction, double total, PlaceOf& place_of) const {
    if (method == Method::Continuous) {
      const double position = (total - 1) * fraction;
      const double below = std::floor(position);
      const double lower = place_of(below).value;
      const double higher = position == below ? lower : place_of(below + 1).value;
      return lower == higher ? lower : ((below + 1 - position) * lower) + ((position - below) * higher);
    }
    double reach = std::ceil(total * fraction);
    if (method == Method::Discrete) return place_of(std::max(reach - 1, 0.0)).value;
    // Hive compares each count's share with the fraction, which rounds differently.
    if ((reach - 1) / total >= fraction) reach -= 1;
    if (reach / total < fraction) reach += 1;
    const Place bin = place_of(std::max(reach - 1, 0.0));
    if (bin.before == 0) return bin.value;
    const double lower = place_of(bin.before - 1).value;
    return lower + (((fraction * total) - bin.before) * (bin.value - lower) / bin.count);
  }

  /// Counts each distinct value of a frame, whatever the limit on bins.
  [[nodiscard]] Windowing windowing() const;

  Method method = Method::Continuous;
  std::vector<double> fractions;
};

/// The parameters are the fractions, and then for the approximate method the limit on bins.
AccumulatorFactory percentiles(Quantiles::Method method);
/// The parameter is the limit on bins.
std::shared_ptr<Accumulator> numeric_histogram(const KernelSpec& spec, Parameters parameters);

}  // namespace dipper::engine

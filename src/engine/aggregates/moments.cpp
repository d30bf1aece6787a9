#include "engine/aggregates/moments.h"

#include <cmath>

#include "engine/aggregates/accumulator.h"
#include "engine/aggregates/sliding.h"

namespace dipper::engine {
namespace {

struct Pairs {
  using State = Moments;

  static void add(Moments& m, Arguments arguments, std::size_t row) {
    if (arguments[0].is_null(row) || arguments[1].is_null(row)) return;
    const double x = arguments[1].real(row);
    const double y = arguments[0].real(row);
    const double dx = x - m.mean_x;
    const double dy = y - m.mean_y;
    m.count += 1;
    m.mean_x += dx / m.count;
    m.mean_y += dy / m.count;
    m.xy += dx * (y - m.mean_y);
    m.xx += dx * (x - m.mean_x);
    m.yy += dy * (y - m.mean_y);
  }

  /// Equal means stay exactly as they are, so a constant's deviations stay zero.
  static void merge(Moments& m, const Moments& other) {
    if (m.count == 0 || other.count == 0) {
      if (m.count == 0) m = other;
      return;
    }
    const double share = other.count / (m.count + other.count);
    const double dx = other.mean_x - m.mean_x;
    const double dy = other.mean_y - m.mean_y;
    const double weight = m.count * share;
    m = {m.count + other.count,
         m.mean_x + (dx * share),
         m.mean_y + (dy * share),
         m.xx + other.xx + (dx * dx * weight),
         m.yy + other.yy + (dy * dy * weight),
         m.xy + other.xy + (dx * dy * weight)};
  }

  void finish(const Moments& m, formats::ColumnWriter& result, std::size_t row) const {
    const std::optional<double> value = m.count > 0 ? statistic(m) : std::nullopt;
    value ? result.set_real(row, *value) : result.set_null(row);
  }

  [[nodiscard]] Windowing windowing() const { return sliding<Pairs>(statistic); }

  Statistic statistic;
};

/// Hive computes a variance from the sum of squares. Dipper gives those digits while they are sound, and the result of
/// Welford's method when they have cancelled out.
struct Spread {
  struct State {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double mean = 0;
    double deviations = 0;
  };

  static void add(State& state, Arguments arguments, std::size_t row) {
    if (arguments[0].is_null(row)) return;
    const double x = arguments[0].real(row);
    const double dx = x - state.mean;
    state.count += 1;
    state.sum += x;
    state.squares += x * x;
    state.mean += dx * (1 / state.count);  // The division need not wait for the last row's mean.
    state.deviations += dx * (x - state.mean);
  }

  static void merge(State& state, const State& other) {
    if (state.count == 0 || other.count == 0) {
      if (state.count == 0) state = other;
      return;
    }
    const double share = other.count / (state.count + other.count);
    const double dx = other.mean - state.mean;
    state = {state.count + other.count, state.sum + other.sum, state.squares + other.squares, state.mean + (dx * share),
             state.deviations + other.deviations + (dx * dx * state.count * share)};
  }

  void finish(const State& state, formats::ColumnWriter& result, std::size_t row) const {
    if (state.count <= lost_degrees) return result.set_null(row);
    const double deviations = state.squares - (state.sum * state.sum / state.count);
    const bool is_sound = std::abs(deviations - state.deviations) <= 1e-9 * state.deviations;
    const double variance = (is_sound ? deviations : state.deviations) / (state.count - lost_degrees);
    result.set_real(row, is_root ? std::sqrt(variance) : variance);
  }

  [[nodiscard]] Windowing windowing() const { return sliding<Spread>(lost_degrees, is_root); }

  int lost_degrees;
  bool is_root;
};

}  // namespace

AccumulatorFactory statistic_of_pairs(Statistic statistic) {
  return [=](const KernelSpec& /*spec*/, Parameters /*parameters*/) { return accumulator_of(Pairs{statistic}); };
}

AccumulatorFactory spread_of_values(int lost_degrees, bool is_root) {
  return [=](const KernelSpec& /*spec*/, Parameters /*parameters*/) {
    return accumulator_of(Spread{lost_degrees, is_root});
  };
}

}  // namespace dipper::engine

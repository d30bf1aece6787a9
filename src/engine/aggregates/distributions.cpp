// Percentiles and histograms of groups.
#include <optional>

#include "engine/aggregates/accumulator.h"
#include "engine/aggregates/histogram.h"
#include "engine/aggregates/quantiles.h"
#include "engine/aggregates/sliding.h"
#include "engine/aggregates/stopping.h"

namespace dipper::engine {
namespace {

constexpr std::size_t kNoLimit = SIZE_MAX;

bool is_number(const formats::ColumnReader& column, std::size_t row) {
  return !column.is_null(row) && !std::isnan(column.real(row));
}

std::size_t total_count(std::span<const Bin> bins) {
  double total = 0;
  for (const Bin& bin : bins) total += bin.count;
  return static_cast<std::size_t>(total);
}

void write_bins(const Bins& bins, formats::ColumnWriter& result, std::size_t row) {
  if (bins.empty()) return result.set_null(row);
  std::size_t item = result.set_items(row, bins.size());
  for (const auto [value, count] : bins) {
    result.child(0).child(0).set_real(item, value);
    result.child(0).child(1).set_real(item++, count);
  }
}

struct HistogramOfFrame {
  using State = Bins;

  void add(Bins& bins, Arguments arguments, std::size_t row) const {
    if (is_number(arguments[0], row)) add_to_bins(bins, arguments[0].real(row), limit);
  }
  void merge(Bins& bins, const Bins& other) const {
    join_bins(std::exchange(bins, {}), other, bins);
    reduce_bins(bins, limit);
  }
  static void finish(const Bins& bins, formats::ColumnWriter& result, std::size_t row) {
    write_bins(bins, result, row);
  }

  std::size_t limit;
};

/// Values wait in a list, and are counted into bins once they far outnumber them. So a state's size depends on its
/// distinct values or on the limit, and not on its rows.
class Distribution {
 public:
  /// Its bins follow it.
  struct Counted {
    std::size_t size = 0;
    std::size_t capacity = 0;
    /// How many values may wait.
    std::size_t room = 0;
  };
  struct State {
    [[nodiscard]] std::span<Bin> bins() const {
      return counted == nullptr ? std::span<Bin>() : std::span(reinterpret_cast<Bin*>(counted + 1), counted->size);
    }
    void prefetch() const { waiting.prefetch(); }

    Chain<double> waiting;
    Counted* counted = nullptr;
  };

  /// Without quantiles it gives the bins.
  Distribution(std::optional<Quantiles> quantiles, std::size_t limit)
      : quantiles_(std::move(quantiles)), limit_(limit) {}

  template <typename StateOf>
  void add(Arguments arguments, std::size_t rows, StateOf state_of, Arena& arena) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (row + kPrefetchSteps < rows) state_of(row + kPrefetchSteps).prefetch();
      if (is_number(arguments[0], row)) add(state_of(row), arguments[0].real(row), arena);
    }
  }

  void merge(State& target, State& source, bool consumes, Arena& arena) {
    if (consumes && target.counted == nullptr) std::swap(target.counted, source.counted);
    if (source.counted != nullptr) {
      join_bins(target.bins(), std::span<const Bin>(source.bins()), bins_);
      reduce_bins(bins_, limit_);
      store_bins(target, arena);
    }
    if (consumes) return target.waiting.take(source.waiting);
    source.waiting.for_each_run([&](std::span<const double> values) {
      for (const double value : values) add(target, value, arena);
    });
  }

  void finish(const State& state, formats::ColumnWriter& result, std::size_t row) {
    const std::size_t total = state.waiting.size() + total_count(state.bins());
    // Selecting is cheaper than sorting, unless the bins stand for far more values.
    if (limit_ == kNoLimit && total <= 2 * (state.waiting.size() + state.bins().size())) {
      return select(state, quantiles_.value(), result, row);
    }
    count_all(state, 0);
    if (!quantiles_) return write_bins(bins_, result, row);
    quantiles_->write(static_cast<double>(total), [&](double rank) { return place_of(rank); }, result, row);
  }

  [[nodiscard]] Windowing windowing() const {
    return quantiles_ ? quantiles_->windowing() : sliding<HistogramOfFrame>(limit_);
  }

 private:
  void add(State& state, double value, Arena& arena) {
    if (state.waiting.is_at_seam() && is_due(state)) {
      count_all(state, limit_ / 4);
      store_bins(state, arena);
      state.waiting.clear();
    }
    state.waiting.add(value, arena);
  }

  static bool is_due(const State& state) {
    constexpr std::size_t kLeastRoom = 1024;
    return state.waiting.size() >= kLeastRoom &&
           (state.counted == nullptr || state.waiting.size() >= state.counted->room);
  }

  /// Without a limit, counting saves memory only if values repeat, so it is put off for longer while few have.
  [[nodiscard]] std::size_t waiting_per_bin() const {
    if (limit_ != kNoLimit) return 4;
    return total_count(bins_) > bins_.size() + (bins_.size() / 4) ? 16 : 128;
  }

  void gather_waiting(const State& state, std::size_t more) {
    renew_scratch(values_, state.waiting.size() + more);
    state.waiting.for_each_run([&](auto run) { values_.insert(values_.end(), run.begin(), run.end()); });
  }

  /// Sets `bins_` to the whole state's, which may pass the limit by `slack`.
  void count_all(const State& state, std::size_t slack) {
    // A small histogram takes one value at a time, as in Hive. A large one would take linear time for each.
    constexpr std::size_t kMostMergedSingly = 256;
    gather_waiting(state, 0);
    if (limit_ <= kMostMergedSingly) {
      bins_.assign(state.bins().begin(), state.bins().end());
      for (const double value : values_) add_to_bins(bins_, value, limit_);
    } else {
      join_bins(state.bins(), std::span(values_), bins_);
      reduce_bins(bins_, limit_, slack);
    }
  }

  void store_bins(State& state, Arena& arena) const {
    const std::size_t capacity = state.counted == nullptr ? 0 : state.counted->capacity;
    if (state.counted == nullptr || bins_.size() > capacity) {
      const std::size_t larger = std::max(bins_.size(), capacity + (capacity / 2));
      state.counted = std::construct_at(arena.allocate<Counted>(1, larger * sizeof(Bin)), Counted{0, larger});
    }
    state.counted->size = bins_.size();
    state.counted->room = bins_.size() * waiting_per_bin();
    std::ranges::copy(bins_, state.bins().begin());
  }

  void select(const State& state, const Quantiles& quantiles, formats::ColumnWriter& result, std::size_t row) {
    constexpr std::size_t kMostSorted = 256;
    gather_waiting(state, total_count(state.bins()));
    for (const auto [value, count] : state.bins()) {
      std::fill_n(std::back_inserter(values_), static_cast<std::size_t>(count), value);
    }
    const bool sorts = quantiles.fractions.size() > 1 || values_.size() <= kMostSorted;
    if (sorts) sort_values(values_);
    const auto place_of = [&](double rank) -> Quantiles::Place {
      const auto index = static_cast<std::size_t>(rank);
      return {sorts ? values_[index] : select_value(values_, index)};
    };
    quantiles.write(static_cast<double>(values_.size()), place_of, result, row);
  }

  [[nodiscard]] Quantiles::Place place_of(double rank) const {
    double before = 0;
    auto bin = bins_.begin();
    while (before + bin->count <= rank) before += bin++->count;
    return {bin->value, before, bin->count};
  }

  std::optional<Quantiles> quantiles_;
  std::size_t limit_;
  /// Scratch space.
  std::vector<double> values_;
  Bins bins_;
};

}  // namespace

AccumulatorFactory percentiles(Quantiles::Method method) {
  return [=](const KernelSpec& /*spec*/, Parameters parameters) {
    const bool has_limit = method == Quantiles::Method::Approximate;
    Quantiles quantiles{method, {parameters.begin(), parameters.end() - (has_limit ? 1 : 0)}};
    const std::size_t limit = has_limit ? static_cast<std::size_t>(parameters.back()) : kNoLimit;
    return accumulator_of(Distribution(std::move(quantiles), limit));
  };
}

std::shared_ptr<Accumulator> numeric_histogram(const KernelSpec& /*spec*/, Parameters parameters) {
  return accumulator_of(Distribution(std::nullopt, static_cast<std::size_t>(parameters[0])));
}

}  // namespace dipper::engine

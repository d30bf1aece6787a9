// Percentiles over a window's frames.
#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <new>

#include "engine/aggregates/encoding.h"
#include "engine/aggregates/quantiles.h"

namespace dipper::engine {
namespace {

/// A window's distinct values in ascending order, and which of them each row holds.
struct Ranking {
  /// For NULL and NaN.
  static constexpr std::uint32_t kNone = UINT32_MAX;

  explicit Ranking(const WindowRows& window) : places(window.size, kNone) {
    if (window.size >= kNone) throw std::bad_alloc();
    std::vector<hwy::K64V64> sorted;
    sorted.reserve(window.size);
    std::size_t first = 0;
    window.for_each_batch([&](const formats::ColumnReader& column, std::size_t rows) {
      for (std::size_t row = 0; row < rows; ++row) {
        if (column.is_null(row) || std::isnan(column.real(row))) continue;
        sorted.push_back({.value = first + row, .key = ordered_bits(column.real(row))});
      }
      first += rows;
    });
    hwy::VQSort(sorted.data(), sorted.size(), hwy::SortAscending());
    for (const auto [row, bits] : sorted) {
      const double value = from_ordered_bits(bits);
      if (values.empty() || values.back() != value) values.push_back(value);
      values.back() = value;  // Of two zeros, the positive one stands for both.
      places[row] = values.size() - 1;
    }
  }

  std::vector<double> values;
  std::vector<std::uint32_t> places;
};

/// Counts the frame's rows by value in a Fenwick tree, so a row and a look-up each take logarithmic time.
class QuantileFrames final : public Frames {
 public:
  QuantileFrames(Quantiles quantiles, std::shared_ptr<const Ranking> ranking)
      : quantiles_(std::move(quantiles)),
        ranking_(std::move(ranking)),
        tree_(std::bit_ceil(ranking_->values.size())),
        counts_(ranking_->values.size()) {}

  void finish(std::size_t begin, std::size_t end, formats::ColumnWriter& result, std::size_t row) override {
    if (begin == end) return result.set_null(row);
    if (begin < begin_ || end < end_ || begin >= end_) {
      while (begin_ < end_) count(begin_++, -1);
      begin_ = end_ = begin;
    }
    while (begin_ < begin) count(begin_++, -1);
    while (end_ < end) count(end_++, 1);
    quantiles_.write(total_, [&](double rank) { return place_of(static_cast<std::uint32_t>(rank)); }, result, row);
  }

 private:
  void count(std::size_t row, int change) {
    const std::size_t place = ranking_->places[row];
    if (place == Ranking::kNone) return;
    total_ += change;
    counts_[place] += change;
    for (std::size_t node = place + 1; node < tree_.size(); node += node & -node) tree_[node] += change;
  }

  [[nodiscard]] Quantiles::Place place_of(std::uint32_t rank) const {
    std::size_t place = 0;
    std::uint32_t before = 0;
    for (std::size_t step = tree_.size() / 2; step > 0; step /= 2) {
      const std::uint32_t rows = tree_[place + step];
      const std::uint32_t passes = before + rows <= rank ? 1 : 0;
      before += passes * rows;
      place += passes * step;
    }
    return {ranking_->values[place], static_cast<double>(before), static_cast<double>(counts_[place])};
  }

  Quantiles quantiles_;
  std::shared_ptr<const Ranking> ranking_;
  /// Node n counts the rows of the `n & -n` values before place n.
  std::vector<std::uint32_t> tree_;
  std::vector<std::uint32_t> counts_;
  std::uint32_t total_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace

Windowing Quantiles::windowing() const {
  return [quantiles = *this](const WindowRows& rows, Arena& /*arena*/) -> FramesFactory {
    const auto ranking = std::make_shared<const Ranking>(rows);
    return [=] { return std::make_unique<QuantileFrames>(quantiles, ranking); };
  };
}

}  // namespace dipper::engine

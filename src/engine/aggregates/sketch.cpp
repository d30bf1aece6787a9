// approx_distinct.
#include <bit>
#include <cmath>
#include <numbers>

#include "engine/aggregates/accumulator.h"
#include "engine/aggregates/collections.h"
#include "engine/aggregates/distinct_set.h"
#include "engine/aggregates/items.h"
#include "engine/functions/call.h"

namespace dipper::engine {
namespace {

struct HashItems {
  using Item = std::uint64_t;

  static Item keep(Item item, Arena& /*arena*/) { return item; }
  static std::uint64_t hash(Item item) { return item; }
  static bool same(Item left, Item right) { return left == right; }
};

/// The distinct hashes while they are few, and then HyperLogLog's registers. The count does not depend on the order in
/// which hashes came, or on how sketches were merged. Zero bytes are an empty sketch.
class DistinctSketch {
 public:
  void prefetch() const { hashes_.prefetch(); }

  void prepare(std::uint64_t hash) const {
    if (registers_ == nullptr) {
      std::ignore = hashes_.prepare(hash);
    } else {
      __builtin_prefetch(&registers_[hash % kRegisters]);
    }
  }

  void add(std::uint64_t hash, Arena& arena) {
    if (registers_ != nullptr) return observe(hash);
    hashes_.insert(hash, hash, /*is_kept=*/true, arena);
    if (hashes_.items().size() == kFewestEstimated) start_registers(arena);
  }

  void merge(DistinctSketch& other, bool consumes, Arena& arena) {
    if (consumes && registers_ == nullptr && (other.registers_ != nullptr || hashes_.items().empty())) {
      std::swap(*this, other);
    }
    for (const std::uint64_t hash : other.hashes_.items()) add(hash, arena);
    if (other.registers_ == nullptr) return;
    if (registers_ == nullptr) start_registers(arena);
    std::transform(registers_, registers_ + kRegisters, other.registers_, registers_, std::ranges::max);
  }

  /// Otmar Ertl's improved estimator, which needs no table of biases.
  [[nodiscard]] std::int64_t count() const {
    if (registers_ == nullptr) return std::ssize(hashes_.items());
    std::array<std::uint32_t, kMostRank + 1> counts{};
    for (const std::uint8_t rank : std::span(registers_, kRegisters)) ++counts[rank];
    double sum = kRegisters * sigma(counts[0] / double{kRegisters});
    for (int rank = 1; rank <= kMostRank; ++rank) sum += std::ldexp(counts[rank], -rank);
    const double estimate = kRegisters / (2 * std::numbers::ln2) * kRegisters / sum;
    return std::llround(std::max(estimate, double{kFewestEstimated}));
  }

 private:
  static constexpr std::size_t kFewestEstimated = 2048;
  static constexpr int kIndexBits = 14;
  static constexpr std::size_t kRegisters = std::size_t{1} << kIndexBits;
  static constexpr int kMostRank = 64 - kIndexBits + 1;

  /// What the empty registers, of which this is the share, add to the estimator's sum.
  static double sigma(double share) {
    double sum = share;
    for (double weight = 1, before = -1; sum != before; weight *= 2) {
      share *= share;
      before = std::exchange(sum, sum + (share * weight));
    }
    return sum;
  }

  /// A hash's low bits choose a register, which keeps the most leading zeros of the other bits, plus one.
  void observe(std::uint64_t hash) {
    const auto rank = static_cast<std::uint8_t>(std::countl_zero(hash | (kRegisters - 1)) + 1);
    std::uint8_t& most = registers_[hash % kRegisters];
    most = std::max(most, rank);
  }

  void start_registers(Arena& arena) {
    registers_ = arena.allocate<std::uint8_t>(kRegisters);
    std::fill_n(registers_, kRegisters, 0);
    for (const std::uint64_t hash : std::exchange(hashes_, {}).items()) observe(hash);
  }

  DistinctSet<HashItems> hashes_;
  std::uint8_t* registers_ = nullptr;
};

template <typename Items>
struct DistinctEstimate {
  using State = DistinctSketch;
  static constexpr bool kIgnoresRepeats = true;

  template <typename StateOf>
  static void add(Arguments arguments, std::size_t rows, StateOf state_of, Arena& arena) {
    const formats::ColumnReader& column = arguments[0];
    const Items batch(column, rows);
    const auto prepare = [&](std::size_t row) -> std::uint64_t {
      if (column.is_null(row)) return 0;
      const std::uint64_t hash = Items::hash(batch[row]);
      state_of(row).prepare(hash);
      return hash;
    };
    insert_in_blocks(rows, prepare, [&](std::size_t row, std::uint64_t hash) {
      if (!column.is_null(row)) state_of(row).add(hash, arena);
    });
  }

  static void merge(State& target, State& source, bool consumes, Arena& arena) {
    target.merge(source, consumes, arena);
  }
  static void finish(const State& state, formats::ColumnWriter& result, std::size_t row) {
    result.set_integer(row, state.count());
  }
  [[nodiscard]] Windowing windowing() const { return distinct_counts(type); }

  Type type;
};

}  // namespace

std::shared_ptr<Accumulator> estimate_distinct(const KernelSpec& spec, Parameters /*parameters*/) {
  return with_items_of(spec.arguments[0],
                       [&]<typename Items>() { return accumulator_of(DistinctEstimate<Items>{spec.arguments[0]}); });
}

}  // namespace dipper::engine

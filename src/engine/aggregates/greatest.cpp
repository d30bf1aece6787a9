// max of nested values.
#include "engine/aggregates/accumulator.h"
#include "engine/aggregates/collections.h"
#include "engine/aggregates/encoding.h"
#include "engine/aggregates/sliding.h"

namespace dipper::engine {
namespace {

/// Takes encodings, of which an empty one stands for no value.
bool beats(std::string_view offer, std::string_view best) {
  return !offer.empty() && (best.empty() || key_of_encoding(offer) > key_of_encoding(best));
}

void write_best(std::string_view best, formats::ColumnWriter& result, std::size_t row) {
  best.empty() ? result.set_null(row) : decode_value(best, result, row);
}

/// Lasts until the next call with the same scratch space.
std::string_view offer_of(const formats::ColumnReader& column, std::size_t row, Buffer& scratch) {
  scratch.clear();
  if (!column.is_null(row)) encode_value(column, row, scratch);
  return scratch.view();
}

struct GreatestInFrame {
  using State = std::string;

  void add(State& best, Arguments arguments, std::size_t row) {
    if (beats(offer_of(arguments[0], row, scratch), best)) best = scratch.view();
  }
  static void merge(State& best, const State& offer) {
    if (beats(offer, best)) best = offer;
  }
  static void finish(const State& best, formats::ColumnWriter& result, std::size_t row) {
    write_best(best, result, row);
  }

  Buffer scratch;
};

struct Greatest {
  struct State {
    [[nodiscard]] std::string_view best() const { return {bytes, size}; }
    void prefetch() const { __builtin_prefetch(bytes); }

    void offer(std::string_view encoding, Arena& arena) {
      if (!beats(encoding, best())) return;
      if (encoding.size() > capacity) {
        capacity = std::max(encoding.size(), 2 * capacity);
        bytes = arena.allocate<char>(capacity);
      }
      size = encoding.copy(bytes, capacity);
    }

    char* bytes = nullptr;
    std::size_t size = 0;
    std::size_t capacity = 0;
  };
  static constexpr bool kIgnoresRepeats = true;

  template <typename StateOf>
  static void add(Arguments arguments, std::size_t rows, StateOf state_of, Arena& arena) {
    Buffer scratch;
    for (std::size_t row = 0; row < rows; ++row) {
      if (row + kPrefetchSteps < rows) state_of(row + kPrefetchSteps).prefetch();
      state_of(row).offer(offer_of(arguments[0], row, scratch), arena);
    }
  }

  static void merge(State& target, State& source, bool consumes, Arena& arena) {
    if (!consumes) return target.offer(source.best(), arena);
    if (beats(source.best(), target.best())) target = source;
  }

  static void finish(const State& state, formats::ColumnWriter& result, std::size_t row) {
    write_best(state.best(), result, row);
  }
  static Windowing windowing() { return sliding<GreatestInFrame>(); }
};

}  // namespace

std::shared_ptr<Accumulator> greatest_value(const KernelSpec& /*spec*/, Parameters /*parameters*/) {
  return accumulator_of(Greatest());
}

}  // namespace dipper::engine

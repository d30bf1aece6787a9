#pragma once

#include <cstddef>
#include <span>

#include "engine/aggregates/arena.h"
#include "engine/aggregates/frames.h"
#include "engine/functions/kernel.h"

namespace dipper::engine {

/// One call of an aggregate function, which works on a batch of groups at a time. A group's state is a few words in the
/// engine's own table, which start as zero and may point into arenas. All threads share the object. Throws Error.
class Accumulator {
 public:
  static constexpr std::size_t kMostStateWords = 6;
  using States = std::span<std::byte* const>;

  struct Traits {
    std::size_t state_words = 0;
    bool heeds_order = false;
    /// False only for a function of one argument.
    bool heeds_repeats = true;
    /// Whether the states must be released, and are the work of code that may not survive a failure.
    bool is_foreign = false;
  };

  virtual ~Accumulator() = default;

  [[nodiscard]] virtual Traits traits() const = 0;
  /// Adds each row to the state at the same place.
  virtual void add(Arguments arguments, States states, Arena& arena) = 0;
  virtual void add(Arguments arguments, std::size_t rows, std::byte* state, Arena& arena) = 0;
  /// Adds each source's rows after its target's. With `consumes`, the sources are of no further use, and their memory
  /// lasts as long as the targets.
  virtual void merge(States sources, States targets, bool consumes, Arena& arena) = 0;
  /// Leaves the states as they are.
  virtual void finish(States states, formats::ColumnWriter& result, std::size_t first_row) = 0;
  virtual void release(States /*states*/) {}

  /// Empty if a window's frames have to be merged from states.
  [[nodiscard]] virtual Windowing windowing() const { return {}; }
};

/// The Accumulator of a class that says what to do with one state. Each batch gets its own copy, which may keep scratch
/// space. The class has:
/// - `State`, and perhaps `kHeedsOrder` and `kIgnoresRepeats`;
/// - `add(state, arguments, row)` and `merge(target, source)` if a state needs no arena, and otherwise
///   `add(arguments, rows, state_of_row, arena)` and `merge(target, source, consumes, arena)`;
/// - `finish(state, writer, row)` and `windowing()`.
template <typename Aggregate>
class AccumulatorOf final : public Accumulator {
  using State = Aggregate::State;
  static_assert(sizeof(State) <= kMostStateWords * sizeof(void*) && alignof(State) <= alignof(void*));
  static_assert(std::is_trivially_copyable_v<State>);
  static constexpr bool kIsPlain = requires(Aggregate aggregate, State state) { aggregate.merge(state, state); };

 public:
  explicit AccumulatorOf(Aggregate aggregate) : aggregate_(std::move(aggregate)) {}

  [[nodiscard]] Traits traits() const override {
    constexpr bool kHeedsOrder = requires { Aggregate::kHeedsOrder; };
    constexpr bool kIgnoresRepeats = requires { Aggregate::kIgnoresRepeats; };
    return {(sizeof(State) + sizeof(void*) - 1) / sizeof(void*), kHeedsOrder, !kIgnoresRepeats};
  }

  void add(Arguments arguments, States states, Arena& arena) override {
    add_rows(arguments, states.size(), [states](std::size_t row) -> State& { return at(states[row]); }, arena);
  }

  void add(Arguments arguments, std::size_t rows, std::byte* state, Arena& arena) override {
    State copy = at(state);  // It can stay in registers.
    add_rows(arguments, rows, [&](std::size_t /*row*/) -> State& { return copy; }, arena);
    at(state) = copy;
  }

  void merge(States sources, States targets, bool consumes, Arena& arena) override {
    Aggregate aggregate = aggregate_;
    for (std::size_t row = 0; row < sources.size(); ++row) {
      if constexpr (kIsPlain) {
        aggregate.merge(at(targets[row]), at(sources[row]));
      } else {
        aggregate.merge(at(targets[row]), at(sources[row]), consumes, arena);
      }
    }
  }

  void finish(States states, formats::ColumnWriter& result, std::size_t first_row) override {
    Aggregate aggregate = aggregate_;
    for (std::size_t row = 0; row < states.size(); ++row) {
      if constexpr (requires(State state) { state.prefetch(); }) {
        if (row + kPrefetchSteps < states.size()) at(states[row + kPrefetchSteps]).prefetch();
      }
      aggregate.finish(at(states[row]), result, first_row + row);
    }
  }

  [[nodiscard]] Windowing windowing() const override { return aggregate_.windowing(); }

 private:
  static State& at(std::byte* state) { return *reinterpret_cast<State*>(state); }

  template <typename StateOf>
  void add_rows(Arguments arguments, std::size_t rows, StateOf state_of, Arena& arena) {
    Aggregate aggregate = aggregate_;
    if constexpr (kIsPlain) {
      for (std::size_t row = 0; row < rows; ++row) aggregate.add(state_of(row), arguments, row);
    } else {
      aggregate.add(arguments, rows, state_of, arena);
    }
  }

  Aggregate aggregate_;
};

template <typename Aggregate>
std::shared_ptr<Accumulator> accumulator_of(Aggregate aggregate) {
  return std::make_shared<AccumulatorOf<Aggregate>>(std::move(aggregate));
}

}  // namespace dipper::engine

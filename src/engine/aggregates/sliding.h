#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/aggregates/frames.h"

namespace dipper::engine {

/// Frames at a constant cost for each, as a queue of two stacks. The rows from the middle on are summed up in one
/// state, and each row before it has the state of all the rows from there to the middle. Nothing is subtracted, so
/// rounding errors do not build up.
///
/// The aggregate has a `State` that can be copied, `add(state, arguments, row)`, `merge(target, source)` and
/// `finish(state, writer, row)`.
template <typename Aggregate>
class SlidingFrames final : public Frames {
  using State = Aggregate::State;

 public:
  SlidingFrames(Aggregate aggregate, const WindowRows& rows)
      : aggregate_(std::move(aggregate)), leaving_(rows.cursor()), entering_(rows.cursor()) {}

  void finish(std::size_t begin, std::size_t end, formats::ColumnWriter& result, std::size_t row) override {
    // A short frame is summed from left to right, which rounds as a group of the same rows does.
    constexpr std::size_t kShort = 16;
    if (begin == end) return aggregate_.finish(State(), result, row);
    if (begin < begin_ || end < end_ || begin >= end_ || (begin != begin_ && end - begin <= kShort)) {
      middle_ = end_ = begin;
      back_ = State();
    }
    begin_ = begin;
    if (begin_ > middle_) move_middle();
    add_rows(back_, *entering_, std::exchange(end_, end), end);
    if (begin_ == middle_) return aggregate_.finish(back_, result, row);
    State whole = front();
    aggregate_.merge(whole, back_);
    aggregate_.finish(whole, result, row);
  }

 private:
  /// Only one block of rows has a state for each, so that a long frame takes little memory.
  static constexpr std::size_t kBlock = 1024;

  void add_rows(State& state, WindowCursor& cursor, std::size_t begin, std::size_t end) {
    while (begin < end) {
      const std::size_t first = cursor.seek(begin);
      const std::size_t count = std::min(end - begin, cursor.batch_rows() - first);
      const Arguments arguments = cursor.arguments();
      State sum = std::move(state);
      for (std::size_t row = first; row < first + count; ++row) aggregate_.add(sum, arguments, row);
      state = std::move(sum);
      begin += count;
    }
  }

  /// The rows [begin, end), and then those of `later`.
  State before(std::size_t begin, std::size_t end, const State& later) {
    State state{};
    add_rows(state, *leaving_, begin, end);
    aggregate_.merge(state, later);
    return state;
  }

  void move_middle() {
    middle_ = end_;
    back_ = State();
    blocks_.assign(1, State());
    for (std::size_t end = middle_; end - begin_ > kBlock; end -= kBlock) {
      blocks_.push_back(before(end - kBlock, end, blocks_.back()));
    }
    block_ = SIZE_MAX;
  }

  /// The rows [begin_, middle_).
  const State& front() {
    const std::size_t block = (middle_ - begin_ - 1) / kBlock;
    const std::size_t block_end = middle_ - (block * kBlock);
    if (std::exchange(block_, block) != block) {
      rows_.assign(1, blocks_[block]);
      for (std::size_t end = block_end; end > begin_; --end) rows_.push_back(before(end - 1, end, rows_.back()));
    }
    return rows_[block_end - begin_];
  }

  Aggregate aggregate_;
  std::unique_ptr<WindowCursor> leaving_;
  std::unique_ptr<WindowCursor> entering_;
  std::size_t begin_ = 0;
  std::size_t middle_ = 0;
  std::size_t end_ = 0;
  /// The rows [middle_, end_).
  State back_{};
  /// The last n blocks before the middle.
  std::vector<State> blocks_;
  /// The last n rows of the block `block_`, and the blocks after it.
  std::vector<State> rows_;
  std::size_t block_ = SIZE_MAX;
};

/// Each thread makes its own aggregate from the settings.
template <typename Aggregate, typename... Settings>
Windowing sliding(Settings... settings) {
  return [=](const WindowRows& rows, Arena& /*arena*/) -> FramesFactory {
    return [=] { return std::make_unique<SlidingFrames<Aggregate>>(Aggregate{settings...}, rows); };
  };
}

}  // namespace dipper::engine

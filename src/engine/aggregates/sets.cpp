// collect_set, and the distinct values of a window's frames.
#include <deque>

#include "engine/aggregates/accumulator.h"
#include "engine/aggregates/collections.h"
#include "engine/aggregates/distinct_set.h"
#include "engine/aggregates/items.h"
#include "engine/functions/call.h"

namespace dipper::engine {
namespace {

/// Links each of a window's rows to the rows before and after it that hold the same value.
struct Repeats {
  static constexpr std::uint32_t kNone = UINT32_MAX;
  struct Links {
    /// The row is its value's first in any frame that begins here or later. kNone for NULL.
    std::uint32_t first_from = kNone;
    std::uint32_t next = kNone;
  };

  /// Calls `visit(row, item, kept)` for each row that is not NULL. `kept` is the same as the item, and in the arena.
  template <typename Items, typename Visit>
  static Repeats of(const WindowRows& window, Arena& arena, Visit visit) {
    if (window.size >= kNone) throw std::bad_alloc();
    Repeats repeats{std::vector<Links>(window.size)};
    DistinctSet<Items> set;
    std::vector<std::uint32_t> ends;
    std::uint32_t first = 0;
    window.for_each_batch([&](const formats::ColumnReader& column, std::size_t rows) {
      const Items batch(column, rows);
      const auto link = [&](std::size_t index, std::uint64_t hash) {
        if (column.is_null(index)) return;
        const auto row = static_cast<std::uint32_t>(first + index);
        const std::size_t place = set.insert(batch[index], hash, /*is_kept=*/false, arena);
        if (place == ends.size()) ends.push_back(0);
        if (ends[place] > 0) repeats.rows[ends[place] - 1].next = row;
        repeats.rows[row].first_from = std::exchange(ends[place], row + 1);
        visit(row, batch[index], set.items()[place]);
      };
      insert_in_blocks(rows, [&](std::size_t row) { return column.is_null(row) ? 0 : set.prepare(batch[row]); }, link);
      first += rows;
    });
    return repeats;
  }

  std::vector<Links> rows;
};

/// Follows the rows of a frame that are their values' first. `Firsts` has the members of a sorted deque that it needs.
template <typename Firsts>
class FirstRows {
 public:
  const Firsts& of(const Repeats& repeats, std::size_t begin, std::size_t end) {
    if (begin < begin_ || end < end_ || begin >= end_) {
      firsts_.clear();
      begin_ = end_ = begin;
    }
    for (; begin_ < begin; ++begin_) {
      const auto [first_from, next] = repeats.rows[begin_];
      if (first_from == Repeats::kNone) continue;
      firsts_.pop_front();
      if (next < end_) firsts_.insert_in_order(next);
    }
    for (; end_ < end; ++end_) {
      if (repeats.rows[end_].first_from <= begin) firsts_.push_back(end_);
    }
    return firsts_;
  }

 private:
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  Firsts firsts_;
};

struct ListedRows : std::deque<std::size_t> {
  void insert_in_order(std::size_t row) { insert(std::ranges::upper_bound(*this, row), row); }
};

struct CountedRows {
  void clear() { count = 0; }
  void pop_front() { --count; }
  void insert_in_order(std::size_t /*row*/) { ++count; }
  void push_back(std::size_t /*row*/) { ++count; }

  std::int64_t count = 0;
};

class DistinctCountFrames final : public Frames {
 public:
  explicit DistinctCountFrames(std::shared_ptr<const Repeats> repeats) : repeats_(std::move(repeats)) {}

  void finish(std::size_t begin, std::size_t end, formats::ColumnWriter& result, std::size_t row) override {
    result.set_integer(row, begin == end ? 0 : firsts_.of(*repeats_, begin, end).count);
  }

 private:
  std::shared_ptr<const Repeats> repeats_;
  FirstRows<CountedRows> firsts_;
};

template <typename Items>
class SetFrames final : public Frames {
 public:
  struct Shared {
    Shared(const WindowRows& window, Arena& arena) : items(window.size) {
      // Two items that are the same may still differ in the sign of a zero.
      repeats = Repeats::of<Items>(window, arena, [&](std::size_t row, Items::Item own, Items::Item kept) {
        items[row] = std::is_arithmetic_v<decltype(own)> || own != kept ? Items::keep(own, arena) : kept;
      });
    }

    std::vector<typename Items::Item> items;
    Repeats repeats;
  };

  explicit SetFrames(std::shared_ptr<const Shared> shared) : shared_(std::move(shared)) {}

  void finish(std::size_t begin, std::size_t end, formats::ColumnWriter& result, std::size_t row) override {
    if (begin == end) return write_array<Items>({}, result, row);
    const ListedRows& firsts = firsts_.of(shared_->repeats, begin, end);
    std::size_t element = result.set_items(row, firsts.size());
    for (const std::size_t first : firsts) Items::write(shared_->items[first], result.child(0), element++);
  }

 private:
  std::shared_ptr<const Shared> shared_;
  FirstRows<ListedRows> firsts_;
};

template <typename Items>
struct Set {
  using State = DistinctSet<Items>;
  static constexpr bool kHeedsOrder = true;
  static constexpr bool kIgnoresRepeats = true;

  template <typename StateOf>
  static void add(Arguments arguments, std::size_t rows, StateOf state_of, Arena& arena) {
    const formats::ColumnReader& column = arguments[0];
    const Items batch(column, rows);
    insert_in_blocks(
        rows, [&](std::size_t row) { return column.is_null(row) ? 0 : state_of(row).prepare(batch[row]); },
        [&](std::size_t row, std::uint64_t hash) {
          if (!column.is_null(row)) state_of(row).insert(batch[row], hash, /*is_kept=*/false, arena);
        });
  }

  static void merge(State& target, State& source, bool consumes, Arena& arena) {
    if (consumes && target.items().empty()) return std::swap(target, source);
    const auto items = source.items();
    insert_in_blocks(
        items.size(), [&](std::size_t place) { return target.prepare(items, place); },
        [&](std::size_t place, std::uint64_t hash) { target.insert(items[place], hash, consumes, arena); });
  }

  static void finish(const State& state, formats::ColumnWriter& result, std::size_t row) {
    write_array<Items>(state.items(), result, row);
  }

  static Windowing windowing() {
    return [](const WindowRows& rows, Arena& arena) -> FramesFactory {
      const auto shared = std::make_shared<const typename SetFrames<Items>::Shared>(rows, arena);
      return [=] { return std::make_unique<SetFrames<Items>>(shared); };
    };
  }
};

}  // namespace

std::shared_ptr<Accumulator> collect_set(const KernelSpec& spec, Parameters /*parameters*/) {
  return with_items_of(spec.arguments[0], []<typename Items>() { return accumulator_of(Set<Items>()); });
}

Windowing distinct_counts(const Type& type) {
  return with_items_of(type, []<typename Items>() -> Windowing {
    return [](const WindowRows& rows, Arena& arena) -> FramesFactory {
      const auto repeats = std::make_shared<const Repeats>(Repeats::of<Items>(rows, arena, [](auto... /*row*/) {}));
      return [=] { return std::make_unique<DistinctCountFrames>(repeats); };
    };
  });
}

}  // namespace dipper::engine

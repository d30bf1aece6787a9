// collect_list.
#include "engine/aggregates/accumulator.h"
#include "engine/aggregates/collections.h"
#include "engine/aggregates/items.h"
#include "engine/functions/call.h"

namespace dipper::engine {
namespace {

/// A window's values, without its NULLs.
template <typename Items>
struct WindowValues {
  WindowValues(const WindowRows& window, Arena& arena) {
    items.reserve(window.size);
    counts_before.reserve(window.size + 1);
    window.for_each_batch([&](const formats::ColumnReader& column, std::size_t rows) {
      const Items batch(column, rows);
      for (std::size_t row = 0; row < rows; ++row) {
        counts_before.push_back(items.size());
        if (!column.is_null(row)) items.push_back(Items::keep(batch[row], arena));
      }
    });
    counts_before.push_back(items.size());
  }

  std::vector<typename Items::Item> items;
  std::vector<std::size_t> counts_before;
};

template <typename Items>
class ListFrames final : public Frames {
 public:
  explicit ListFrames(std::shared_ptr<const WindowValues<Items>> values) : values_(std::move(values)) {}

  void finish(std::size_t begin, std::size_t end, formats::ColumnWriter& result, std::size_t row) override {
    const auto& [items, counts_before] = *values_;
    if (begin == end) return write_array<Items>({}, result, row);
    write_array<Items>({items.data() + counts_before[begin], items.data() + counts_before[end]}, result, row);
  }

 private:
  std::shared_ptr<const WindowValues<Items>> values_;
};

template <typename Items>
struct List {
  using Item = Items::Item;
  using State = Chain<Item>;
  static constexpr bool kHeedsOrder = true;

  template <typename StateOf>
  static void add(Arguments arguments, std::size_t rows, StateOf state_of, Arena& arena) {
    const Items batch(arguments[0], rows);
    for (std::size_t row = 0; row < rows; ++row) {
      if (row + kPrefetchSteps < rows) state_of(row + kPrefetchSteps).prefetch();
      if (!arguments[0].is_null(row)) state_of(row).add(Items::keep(batch[row], arena), arena);
    }
  }

  static void merge(State& target, State& source, bool consumes, Arena& arena) {
    if (consumes) return target.take(source);
    source.for_each_run([&](std::span<const Item> items) {
      for (const Item& item : items) target.add(Items::keep(item, arena), arena);
    });
  }

  static void finish(const State& state, formats::ColumnWriter& result, std::size_t row) {
    std::size_t element = result.set_items(row, state.size());
    state.for_each_run([&](std::span<const Item> items) {
      write_elements<Items>(items, result, element);
      element += items.size();
    });
  }

  static Windowing windowing() {
    return [](const WindowRows& rows, Arena& arena) -> FramesFactory {
      const auto values = std::make_shared<const WindowValues<Items>>(rows, arena);
      return [=] { return std::make_unique<ListFrames<Items>>(values); };
    };
  }
};

}  // namespace

std::shared_ptr<Accumulator> collect_list(const KernelSpec& spec, Parameters /*parameters*/) {
  return with_items_of(spec.arguments[0], []<typename Items>() { return accumulator_of(List<Items>()); });
}

}  // namespace dipper::engine

#include "engine/aggregates/boxed.h"

#include <array>
#include <atomic>
#include <exception>
#include <list>
#include <mutex>
#include <utility>

#include "engine/aggregates/accumulator.h"
#include "engine/aggregates/stopping.h"

namespace dipper::engine {
namespace {

/// Owns the states, and frees those that are left. DuckDB releases a group's state only when it outputs the group, so a
/// query that fails or stops early would keep the rest for good.
class Boxes final : public Accumulator {
 public:
  explicit Boxes(std::function<std::unique_ptr<BoxedState>()> make) : make_(std::move(make)) {}

  [[nodiscard]] Traits traits() const override {
    return {.state_words = sizeof(Handle) / sizeof(void*), .heeds_order = true, .is_foreign = true};
  }

  void add(Arguments arguments, States states, Arena& /*arena*/) override {
    change(states.size(), [&] {
      for (std::size_t begin = 0, end = 0; begin < states.size(); begin = end) {
        while (end < states.size() && states[end] == states[begin]) ++end;
        started(states[begin]).add(arguments, begin, end);
      }
    });
  }

  void add(Arguments arguments, std::size_t rows, std::byte* state, Arena& /*arena*/) override {
    if (rows > 0) change(rows, [&] { started(state).add(arguments, 0, rows); });
  }

  void merge(States sources, States targets, bool consumes, Arena& /*arena*/) override {
    change(sources.size(), [&] {
      for (std::size_t row = 0; row < sources.size(); ++row) {
        if (consumes && handle(targets[row]).shard == nullptr) std::swap(handle(targets[row]), handle(sources[row]));
        if (handle(sources[row]).shard != nullptr) started(targets[row]).merge(started(sources[row]));
      }
    });
  }

  void finish(States states, formats::ColumnWriter& result, std::size_t first_row) override {
    throw_failure();
    for (std::byte* state : states) started(state).finish(result, first_row++);
  }

  void release(States states) override {
    for (std::byte* state : states) {
      const auto [shard, place] = std::exchange(handle(state), {});
      if (shard == nullptr) continue;
      BoxList released;
      const std::scoped_lock lock(shard->mutex);
      released.splice(released.end(), shard->boxes, place);
    }
  }

 private:
  using BoxList = std::list<std::unique_ptr<BoxedState>>;

  /// Each thread adds to one shard, so that threads seldom wait for each other.
  struct Shard {
    std::mutex mutex;
    BoxList boxes;
  };

  /// Empty until the group needs its state.
  struct Handle {
    Shard* shard = nullptr;
    BoxList::iterator place;
  };

  static Handle& handle(std::byte* state) { return *reinterpret_cast<Handle*>(state); }

  BoxedState& started(std::byte* state) {
    static std::atomic<std::size_t> threads;
    thread_local const std::size_t kThread = threads++;
    if (handle(state).shard == nullptr) {
      BoxList added;
      const auto place = added.insert(added.end(), make_());
      Shard& shard = shards_.at(kThread % shards_.size());
      const std::scoped_lock lock(shard.mutex);
      shard.boxes.splice(shard.boxes.end(), added);
      handle(state) = {&shard, place};
    }
    return **handle(state).place;
  }

  /// Runs a step that changes `rows` states. DuckDB builds a window's tree in small steps, and its other threads would
  /// wait for ever for one that threw, so the failure of a small step is put off.
  template <typename Step>
  void change(std::size_t rows, Step step) {
    constexpr std::size_t kTreeFanout = 16;
    try {
      stop_if_told();
      if (!has_failed_) step();
    } catch (...) {
      std::call_once(failing_, [&] {
        failure_ = std::current_exception();
        has_failed_ = true;
      });
    }
    if (rows > kTreeFanout) throw_failure();
  }

  /// Throws if a state has failed, or may have missed rows.
  void throw_failure() const {
    if (has_failed_) std::rethrow_exception(failure_);
  }

  std::function<std::unique_ptr<BoxedState>()> make_;
  std::array<Shard, 64> shards_;
  std::once_flag failing_;
  std::exception_ptr failure_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

AccumulatorFactory boxed(std::function<std::unique_ptr<BoxedState>()> make) {
  return [make = std::move(make)](const KernelSpec& /*spec*/, Parameters /*parameters*/) {
    return std::make_shared<Boxes>(make);
  };
}

}  // namespace dipper::engine

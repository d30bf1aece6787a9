#pragma once

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/storage/arena_allocator.hpp>

#include "common/finally.h"
#include "engine/aggregates/accumulator.h"
#include "engine/duck/bound_kernel.h"

namespace dipper::engine::duck {

void register_aggregates(duckdb::ExtensionLoader& loader);

/// Adds DISTINCT to the calls of accumulators that heed neither repeats nor order, which lets a cluster's tasks drop
/// the repeats before rows move.
void drop_idle_repeats(std::span<const duckdb::unique_ptr<duckdb::Expression>> calls);

struct BoundAccumulator final : BoundKernel {
  explicit BoundAccumulator(const std::string& spec_text);
  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<BoundAccumulator>(*this);
  }
  void specialise(duckdb::AggregateFunction& function) const;

  /// Copies share it, since they work on the same states.
  std::shared_ptr<Accumulator> accumulator;
};

/// Hands out the memory of one of DuckDB's arenas, which nothing else may use meanwhile.
class BorrowedArena final : public Arena {
 public:
  explicit BorrowedArena(duckdb::ArenaAllocator& allocator) : allocator_(allocator) {}
  BorrowedArena(const BorrowedArena&) = delete;
  BorrowedArena& operator=(const BorrowedArena&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the arena has a block whenever there are bytes to give back.
  ~BorrowedArena() override { give_back(unused()); }

 private:
  std::span<std::byte> refill(std::size_t bytes, std::size_t unused) override {
    constexpr std::size_t kFewestBytes = 2048;
    give_back(unused);
    bytes = std::max(bytes, kFewestBytes);
    return {reinterpret_cast<std::byte*>(allocator_.AllocateAligned(bytes)), bytes};
  }

  void give_back(std::size_t bytes) const {
    if (bytes > 0) allocator_.ShrinkHead(bytes);
  }

  duckdb::ArenaAllocator& allocator_;
};

/// Runs an aggregate's step, which can take any amount of memory, and so must stop at an allocation if its job is over.
template <typename Step>
void run_stoppably(Step step, bool survives_failure = true) {
  const bool before = memory::let_new_fail(survives_failure);
  const Finally restore([&] { memory::let_new_fail(before); });
  guarded(step);
}

}  // namespace dipper::engine::duck

#pragma once

#include <array>
#include <list>
#include <memory>
#include <mutex>

#include "engine/functions/kernel.h"

namespace dipper::engine::duck {

/// Owns the accumulators of one call of an aggregate, and frees those that are left. DuckDB destroys a group's state
/// only when it outputs the group, so a query that fails or stops early would keep the rest for good. Thread-safe.
class Accumulators {
  using List = std::list<std::unique_ptr<Accumulator>>;

  /// Each thread adds to one shard, so that threads seldom wait for each other.
  struct Shard {
    std::mutex mutex;
    List accumulators;
  };

 public:
  /// A group's state, which is empty until the group needs its accumulator. It needs no destructor.
  class Handle {
   public:
    Handle() = default;
    Handle(Shard& shard, List::iterator place) : shard_(&shard), place_(place) {}

    explicit operator bool() const { return shard_ != nullptr; }
    Accumulator& operator*() const { return **place_; }
    /// Frees the accumulator ahead of its owner.
    void release();

   private:
    Shard* shard_ = nullptr;
    List::iterator place_;
  };

  [[nodiscard]] Handle add(std::unique_ptr<Accumulator> accumulator);

 private:
  std::array<Shard, 64> shards_;
};

}  // namespace dipper::engine::duck

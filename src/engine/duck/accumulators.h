#pragma once

#include <array>
#include <atomic>
#include <exception>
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

  /// Keeps the first failure of any accumulator.
  void fail(const std::exception_ptr& failure);
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  void throw_failure() const {
    if (has_failed_) std::rethrow_exception(failure_);
  }

 private:
  std::array<Shard, 64> shards_;
  std::once_flag failing_;
  std::exception_ptr failure_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace dipper::engine::duck

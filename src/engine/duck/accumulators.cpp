#include "engine/duck/accumulators.h"

#include <atomic>
#include <cstddef>
#include <utility>

namespace dipper::engine::duck {

Accumulators::Handle Accumulators::add(std::unique_ptr<Accumulator> accumulator) {
  static std::atomic<std::size_t> threads;
  thread_local const std::size_t kThread = threads++;
  List added;
  const auto place = added.insert(added.end(), std::move(accumulator));
  Shard& shard = shards_.at(kThread % shards_.size());
  const std::scoped_lock lock(shard.mutex);
  shard.accumulators.splice(shard.accumulators.end(), added);
  return {shard, place};
}

void Accumulators::fail(const std::exception_ptr& failure) {
  std::call_once(failing_, [&] {
    failure_ = failure;
    has_failed_ = true;
  });
}

void Accumulators::Handle::release() {
  Shard* shard = std::exchange(shard_, nullptr);
  if (shard == nullptr) return;
  List released;
  const std::scoped_lock lock(shard->mutex);
  released.splice(released.end(), shard->accumulators, place_);
}

}  // namespace dipper::engine::duck

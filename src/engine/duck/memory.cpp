#include "engine/duck/memory.h"

#include <duckdb/common/local_file_system.hpp>
#include <duckdb/storage/block_allocator.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include <algorithm>
#include <memory>

#include "common/memory/account.h"

namespace dipper::engine::duck {
namespace {

using duckdb::Allocator;
using duckdb::PrivateAllocatorData;

/// Reallocates by the allocator's other two functions. A closed account is not refused here: DuckDB's streams go on
/// after that failure as if they had grown.
template <auto kAllocate, duckdb::free_function_ptr_t kFree>
duckdb::data_ptr_t reallocate(PrivateAllocatorData* data, duckdb::data_ptr_t block, idx_t old_size, idx_t size) {
  const duckdb::data_ptr_t moved = kAllocate(data, size, /*may_refuse=*/false);
  if (moved == nullptr) return nullptr;
  std::copy_n(block, std::min(old_size, size), moved);
  kFree(data, block, old_size);
  return moved;
}

template <auto kAllocate>
duckdb::data_ptr_t allocate(PrivateAllocatorData* data, idx_t size) {
  return kAllocate(data, size, /*may_refuse=*/true);
}

duckdb::data_ptr_t allocate_charged(PrivateAllocatorData* data, idx_t size, bool may_refuse) {
  if (!may_refuse) memory::charge(size);
  return !may_refuse || memory::try_charge(size) ? Allocator::DefaultAllocate(data, size) : nullptr;
}

void free_charged(PrivateAllocatorData* data, duckdb::data_ptr_t block, idx_t size) {
  memory::refund(size);
  Allocator::DefaultFree(data, block, size);
}

duckdb::unique_ptr<Allocator> charging_allocator() {
  return duckdb::make_uniq<Allocator>(allocate<allocate_charged>, free_charged,
                                      reallocate<allocate_charged, free_charged>, nullptr);
}

duckdb::data_ptr_t allocate_block(PrivateAllocatorData* data, idx_t size) {
  memory::note_spillable(size);
  return Allocator::DefaultAllocate(data, size);
}

struct Pool final : PrivateAllocatorData {
  explicit Pool(duckdb::BufferManager& of) : buffers(of) {}
  duckdb::BufferManager& buffers;
};

duckdb::data_ptr_t allocate_in_pool(PrivateAllocatorData* data, idx_t size, bool may_refuse) {
  data->Cast<Pool>().buffers.ReserveMemory(size);
  const duckdb::data_ptr_t block = allocate_charged(data, size, may_refuse);
  if (block == nullptr) data->Cast<Pool>().buffers.FreeReservedMemory(size);
  return block;
}

void free_in_pool(PrivateAllocatorData* data, duckdb::data_ptr_t block, idx_t size) {
  data->Cast<Pool>().buffers.FreeReservedMemory(size);
  free_charged(data, block, size);
}

}  // namespace

std::uint64_t limit_or_default(std::uint64_t limit) {
  duckdb::LocalFileSystem files;
  return limit > 0 ? limit : duckdb::DBConfig::GetSystemAvailableMemory(files) / 5 * 4;
}

void charge_default_allocator() {
  // What was allocated so far still points to the earlier allocator.
  [[maybe_unused]] static const auto* const kEarlier =
      new duckdb::shared_ptr<Allocator>(std::exchange(Allocator::DefaultAllocatorReference(), charging_allocator()));
}

void charge_allocators(duckdb::DBConfig& config) {
  static Allocator& blocks =
      *new Allocator(allocate_block, Allocator::DefaultFree, Allocator::DefaultReallocate, nullptr);
  config.allocator = charging_allocator();
  config.block_allocator = duckdb::make_uniq<duckdb::BlockAllocator>(blocks, DEFAULT_BLOCK_ALLOC_SIZE, 0, 0);
}

void replace_pool_allocator(duckdb::DatabaseInstance& database) {
  duckdb::BufferManager& buffers = duckdb::BufferManager::GetBufferManager(database);
  Allocator* allocator = &buffers.GetBufferAllocator();
  std::destroy_at(allocator);
  std::construct_at(allocator, allocate<allocate_in_pool>, free_in_pool, reallocate<allocate_in_pool, free_in_pool>,
                    duckdb::make_uniq<Pool>(buffers));
}

void spill_blocks(duckdb::DatabaseInstance& database, std::uint64_t bytes) {
  duckdb::BufferManager& buffers = duckdb::BufferManager::GetBufferManager(database);
  const idx_t limit = buffers.GetMaxMemory();
  const idx_t used = buffers.GetUsedMemory();
  // DuckDB spills to meet a lower limit. A query that needs memory meanwhile must still find some.
  const idx_t lower = std::max(used - std::min<idx_t>(used, bytes), limit / 2);
  if (lower >= used) return;
  try {
    buffers.SetMemoryLimit(lower);
    buffers.SetMemoryLimit(limit);
  } catch (const duckdb::Exception&) {
    return;  // It has spilled what it could, and kept its limit.
  }
}

}  // namespace dipper::engine::duck

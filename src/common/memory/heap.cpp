#include "common/memory/heap.h"

#include <malloc.h>

#include <climits>
#include <thread>

// NOLINTBEGIN(concurrency-mt-unsafe): each call sets a number, and `malloc` works with the old one or the new.
namespace dipper::memory {

/// Each statement frees some megabytes. Each arena may keep that much, so there are few. Small blocks are merged as
/// they are freed: merging millions of them later would hold up every thread of the arena.
void tune_heap_for_server() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  mallopt(M_MXFAST, 0);
  mallopt(M_ARENA_MAX, static_cast<int>(std::thread::hardware_concurrency()) + 2);
}

void tune_heap_for_shell(std::uint64_t limit_bytes) {
  // A thread's arena is a chain of heaps of this size. Only with as large a pad does it keep the empty ones.
  constexpr int kHeapBytes = 64 << 20;
  if (limit_bytes / 8 / kHeapBytes <= std::thread::hardware_concurrency()) return;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  mallopt(M_TOP_PAD, kHeapBytes);
}

}  // namespace dipper::memory
// NOLINTEND(concurrency-mt-unsafe)

#pragma once

#include <cstdint>

/// Sets how much freed memory `malloc` keeps, since a page that went back to the system must be faulted in again.
/// `malloc_trim` returns what is kept, except at the top of each thread's heap. A program calls one of these.
namespace dipper::memory {

/// For many small statements at once. Call before a second thread starts.
void tune_heap_for_server();
/// For one large query after another. Does nothing if the heaps' tops could take much of the process's limit.
void tune_heap_for_shell(std::uint64_t limit_bytes);

}  // namespace dipper::memory

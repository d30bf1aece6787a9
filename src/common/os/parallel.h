#pragma once

#include <cstddef>
#include <functional>

namespace dipper {

/// Calls `work` with each index below `count`, on at most `threads` threads, including the calling thread. The first
/// exception stops the remaining work, and is rethrown.
void in_parallel(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work);

}  // namespace dipper

#pragma once

#include <cstddef>
#include <functional>

namespace dipper {

/// Calls `work` with each index below `count`, on at most so many threads, of which the caller's is one. The first
/// failure stops the rest, and is thrown.
void in_parallel(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work);

}  // namespace dipper

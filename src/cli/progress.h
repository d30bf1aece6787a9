#pragma once

#include <cstddef>
#include <string>

#include "execution/result.h"

namespace dipper::cli {

/// A bar, the records read, their rate and the time left, or each of Spark's workers' tasks, in fewer than `width`
/// cells.
std::string progress_line(const execution::Progress& progress, std::size_t width);
/// What a finished statement did, and in how long.
std::string timing_line(const execution::Result& result, const execution::Stats& stats);

}  // namespace dipper::cli

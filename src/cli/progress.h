#pragma once

#include <cstddef>
#include <string>

#include "execution/result.h"

namespace dipper::cli {

/// A progress line of fewer than `width` cells. Shows a bar, the records read, the rate and the time left, or the tasks
/// of each Spark worker.
std::string progress_line(const execution::Progress& progress, std::size_t width);
/// A line that says what a finished statement did, and how long it took.
std::string timing_line(const execution::Result& result, const execution::Stats& stats);

}  // namespace dipper::cli

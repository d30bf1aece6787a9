#pragma once

#include <cstddef>
#include <string>

#include "session/result.h"

namespace dipper::cli {

/// A bar, the records read, their rate and the time left, or each of Spark's workers' tasks, in fewer than `width`
/// cells.
std::string progress_line(const session::Progress& progress, std::size_t width);
/// What a finished statement did, and in how long.
std::string timing_line(const session::Result& result, const session::Stats& stats);

}  // namespace dipper::cli

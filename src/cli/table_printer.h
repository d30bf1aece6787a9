#pragma once

#include <cstdint>

#include "cli/options.h"
#include "execution/result.h"

namespace dipper::cli {

/// Writes a table that fits the terminal, or a block of lines for each row if the options ask for that or no table
/// fits. Returns the number of rows. Throws as `write_output` does, and the result's Error.
std::uint64_t print_table(execution::Result& result, const OutputOptions& options);

}  // namespace dipper::cli

#pragma once

#include <cstddef>

#include "engine/functions/kernel.h"

namespace dipper::engine {

/// Hive's CAST of the first argument to the result's type. The second argument names the time zone, and is a constant.
void cast_column(Arguments arguments, formats::ColumnWriter& result, std::size_t rows);

}  // namespace dipper::engine

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "formats/vectors/column.h"

namespace dipper::engine {

using Arguments = std::span<const formats::ColumnReader>;

/// Computes a scalar function for some rows. The columns know their Hive types. Each thread runs its own copy, so a
/// kernel may keep state. Throws Error.
using Kernel = std::function<void(Arguments arguments, formats::ColumnWriter& result, std::size_t rows)>;

class Accumulator;
struct KernelSpec;

/// The constant arguments of an aggregate, such as a percentile's fractions.
using Parameters = std::span<const double>;

/// Makes the accumulator of one call.
using AccumulatorFactory = std::function<std::shared_ptr<Accumulator>(const KernelSpec& spec, Parameters parameters)>;

}  // namespace dipper::engine

#pragma once

#include "engine/aggregates/frames.h"

/// Aggregates that hold values of their argument's type.
namespace dipper::engine {

std::shared_ptr<Accumulator> collect_list(const KernelSpec& spec, Parameters parameters);
std::shared_ptr<Accumulator> collect_set(const KernelSpec& spec, Parameters parameters);
/// The number of distinct values: exact while they are few, and then an estimate in bounded memory.
std::shared_ptr<Accumulator> estimate_distinct(const KernelSpec& spec, Parameters parameters);
/// The greatest value, in Value's order.
std::shared_ptr<Accumulator> greatest_value(const KernelSpec& spec, Parameters parameters);

/// The number of distinct values in each frame.
Windowing distinct_counts(const Type& type);

}  // namespace dipper::engine

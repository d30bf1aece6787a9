#pragma once

#include <string>
#include <string_view>

#include "scan/plan.h"

namespace dipper::engine {

/// Serialises a scan's plan for another process to run. The bytes hold the table's properties, secrets included.
std::string save_plan(const scan::Plan& plan);
scan::Plan load_plan(std::string_view bytes, const Cancellation& cancellation);

/// For EXPLAIN: a line for each partition, such as `partition 0: [0, 10), [20, 30)`, and for each index consulted.
std::string describe_plan(const scan::Plan& plan);

}  // namespace dipper::engine

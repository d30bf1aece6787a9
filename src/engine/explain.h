#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dipper::engine {

/// The name of the function that runtime filters call. `plan_lines` leaves these filters out.
inline constexpr const char* kRuntimeFilter = "runtime_filter";

/// Renders DuckDB's JSON plan as an indented tree of operators. Omits expressions, because they use generated names.
std::vector<std::string> plan_lines(std::string_view json);

}  // namespace dipper::engine

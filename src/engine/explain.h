#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dipper::engine {

/// The function of the filters that only show rows to a scan. A plan's lines leave them out.
inline constexpr const char* kRuntimeFilter = "tap_for_scan";

/// DuckDB's plan in JSON as an indented tree of operators. It leaves out expressions, which are in generated names.
std::vector<std::string> plan_lines(std::string_view json);

}  // namespace dipper::engine

#pragma once

#include <duckdb/planner/expression.hpp>

#include <string_view>

#include "engine/functions/call.h"

namespace dipper::engine::duck {

/// The first Hive name of a called kernel, or DuckDB's name of any other called function. Empty if not a call.
std::string_view function_name(const duckdb::Expression& expression);
/// Null unless the expression calls a kernel.
const KernelSpec* kernel_of(const duckdb::Expression& expression);
/// Whether the expression casts BINARY to STRING, which turns malformed bytes into U+FFFD.
bool is_bytes_as_text(const duckdb::Expression& expression);

}  // namespace dipper::engine::duck

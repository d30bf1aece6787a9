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

using Expressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;
/// A call for a pass that rewrites a plan. The arguments must have the types that the spec names.
duckdb::unique_ptr<duckdb::Expression> kernel_call(const KernelSpec& spec, Expressions arguments);

}  // namespace dipper::engine::duck

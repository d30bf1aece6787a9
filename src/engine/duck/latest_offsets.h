#pragma once

#include <duckdb/main/client_context.hpp>

#include <memory>

#include "scan/plan.h"

namespace dipper::engine::duck {

/// Narrows the plan to the last record of each key that the plan may need. Runs a separate query, whose keys and result
/// can both spill. Every record without a key counts as a last record. Throws Error.
void keep_latest_per_key(scan::Plan& plan, duckdb::ClientContext& client);

}  // namespace dipper::engine::duck

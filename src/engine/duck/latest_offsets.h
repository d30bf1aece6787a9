#pragma once

#include <duckdb/main/client_context.hpp>

#include <memory>

#include "scan/plan.h"

namespace dipper::engine::duck {

/// Finds the last record of each key that a plan may want, and narrows the plan to those. It takes a query of its own,
/// whose keys and result both spill. A record without a key counts as the last of its own. Throws Error.
void keep_latest_per_key(scan::Plan& plan, duckdb::ClientContext& client);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/main/extension/extension_loader.hpp>

namespace dipper::engine::duck {

void register_aggregates(duckdb::ExtensionLoader& loader);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include "scan/predicate.h"

namespace dipper::engine::duck {

/// What the filters over a scan say about its records. Every row that passes them meets it.
scan::Predicate bounds_of(const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters,
                          const duckdb::LogicalGet& get, const scan::Table& table);

}  // namespace dipper::engine::duck

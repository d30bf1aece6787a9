#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include "scan/predicate.h"

namespace dipper::engine::duck {

/// Derives a predicate on records from the filters over a scan. Every row that passes the filters meets the predicate.
scan::Predicate bounds_of(const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters,
                          const duckdb::LogicalGet& get, const scan::Table& table);

}  // namespace dipper::engine::duck

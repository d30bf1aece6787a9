#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include <cstdint>
#include <optional>
#include <string>

#include "engine/duck/bridge.h"

/// Scans of the running job's exchanges.
namespace dipper::engine::duck {

std::string exchange_sql(std::int64_t id);
/// A scan with the columns of a step whose types are resolved. EXPLAIN shows `origin` beneath it.
Plan exchange_scan(std::int64_t id, const duckdb::LogicalOperator& like, idx_t table_index, std::string origin);
/// Empty for another scan.
std::optional<std::int64_t> exchange_read_by(const duckdb::LogicalGet& get);
/// The other exchange must have the same columns.
void redirect_exchange(duckdb::LogicalGet& get, std::int64_t id);

}  // namespace dipper::engine::duck

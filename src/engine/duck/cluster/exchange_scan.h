#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include <cstdint>
#include <optional>
#include <string>

#include "engine/duck/bridge.h"

/// Scans of the running job's exchanges.
namespace dipper::engine::duck {

std::string exchange_sql(std::int64_t id);
/// A scan with the columns of `like`, whose types must be resolved. EXPLAIN shows `origin` beneath the scan.
Plan exchange_scan(std::int64_t id, const duckdb::LogicalOperator& like, idx_t table_index, std::string origin);
/// The id of the exchange that the scan reads, or empty if the scan reads something else.
std::optional<std::int64_t> exchange_read_by(const duckdb::LogicalGet& get);
/// Makes the scan read exchange `id`, which must have the same columns as the scan's current exchange.
void redirect_exchange(duckdb::LogicalGet& get, std::int64_t id);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/main/config.hpp>

#include <cstdint>

/// How DuckDB's memory fits into the process's limit.
namespace dipper::engine::duck {

/// `limit`, or if that is 0, most of what the machine or the cgroup has.
std::uint64_t limit_or_default(std::uint64_t limit);
/// The part of a limit that DuckDB's buffer pool may fill before it spills.
inline std::uint64_t pool_share(std::uint64_t limit) { return limit / 10 * 7; }

/// Makes DuckDB's process-wide allocator charge the calling thread's account. No other thread may be using DuckDB.
void charge_default_allocator();
/// Does the same for one instance's allocators. The buffer pool's blocks can spill, and are charged to no account.
void charge_allocators(duckdb::DBConfig& config);
/// DuckDB's allocator for the pool's other memory would go on counting an allocation that was refused. Call before the
/// instance runs a query.
void replace_pool_allocator(duckdb::DatabaseInstance& database);

void spill_blocks(duckdb::DatabaseInstance& database, std::uint64_t bytes);

}  // namespace dipper::engine::duck

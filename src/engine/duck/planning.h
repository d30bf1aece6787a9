#pragma once

#include <duckdb.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/planner/logical_operator.hpp>

#include <memory>
#include <string>
#include <string_view>

#include "engine/duck/bridge.h"

/// Plans a running job's SQL, and runs either the SQL or its optimised plan. The functions throw Error.
namespace dipper::engine::duck {

using Outcome = duckdb::unique_ptr<duckdb::QueryResult>;
using Pending = duckdb::unique_ptr<duckdb::PendingQueryResult>;

void register_optimisers(duckdb::DBConfig& config);

/// SQL that wraps a query in a statement. If both parts are empty, the query's result is a stream.
struct Wrapping {
  std::string before;
  std::string after;

  static Wrapping into_target();
};

/// Plans the query and starts its tasks. With `streams`, its result will be DuckDB's own stream.
Pending start_sql(duckdb::Connection& connection, std::string_view query, const Wrapping& wrapping = {},
                  bool streams = false);
/// Helps with the query's tasks until it has ended, or its stream has no room for more rows.
void work_until_ready(duckdb::PendingQueryResult& query);
Outcome run_sql(duckdb::Connection& connection, std::string_view query, const Wrapping& wrapping = {});

struct NamedPlan {
  /// The plan has no runtime filters yet, and still has its barriers.
  Plan plan;
  duckdb::vector<std::string> names;
};
NamedPlan plan_sql(duckdb::Connection& connection, std::string_view query);
/// A query with the same columns. If it is the next to start, the plan runs in its place.
std::string stand_in_for(duckdb::Connection& connection, NamedPlan plan);
Outcome run_plan(duckdb::Connection& connection, NamedPlan plan, const Wrapping& wrapping = {});

/// The result's next chunk, or null at the end.
duckdb::unique_ptr<duckdb::DataChunk> fetch(duckdb::QueryResult& result);
/// The single number that a wrapped query returns.
std::uint64_t count_of(const Outcome& result);

}  // namespace dipper::engine::duck

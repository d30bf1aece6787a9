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

void register_optimisers(duckdb::DBConfig& config);

/// SQL that wraps a query in a statement. If both parts are empty, the query's result is a stream.
struct Wrapping {
  std::string before;
  std::string after;

  static Wrapping into_target();
};

/// Sets how far the next query, which has these columns, computes rows that have not been fetched.
void limit_read_ahead(duckdb::Connection& connection, const std::vector<Field>& columns);
Outcome run_sql(duckdb::Connection& connection, std::string_view query, const Wrapping& wrapping = {});

struct NamedPlan {
  /// The plan has no runtime filters yet, and still has its barriers.
  Plan plan;
  duckdb::vector<std::string> names;
};
NamedPlan plan_sql(duckdb::Connection& connection, std::string_view query);
Outcome run_plan(duckdb::Connection& connection, NamedPlan plan, const Wrapping& wrapping = {});

/// The result's next chunk, or null at the end.
duckdb::unique_ptr<duckdb::DataChunk> fetch(duckdb::QueryResult& result);
/// The single number that a wrapped query returns.
std::uint64_t count_of(const Outcome& result);
/// Wraps the result as a stream, after checking that the result has `columns`.
std::unique_ptr<RowStream> stream_of(duckdb::Connection& connection, Outcome result, std::vector<Field> columns);

}  // namespace dipper::engine::duck

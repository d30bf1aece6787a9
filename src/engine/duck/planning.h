#pragma once

#include <duckdb.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/planner/logical_operator.hpp>

#include <memory>
#include <string>
#include <string_view>

#include "engine/duck/bridge.h"

/// From a running job's SQL to its optimised plan, and from either to a result. These throw Error.
namespace dipper::engine::duck {

using Outcome = duckdb::unique_ptr<duckdb::QueryResult>;

void register_optimisers(duckdb::DBConfig& config);

/// A statement around a query. Without one, the result is a stream.
struct Wrapping {
  std::string before;
  std::string after;

  static Wrapping into_target();
};

Outcome run_sql(duckdb::Connection& connection, std::string_view query, const Wrapping& wrapping = {});

struct NamedPlan {
  /// It has no taps yet, and still has its barriers.
  Plan plan;
  duckdb::vector<std::string> names;
};
NamedPlan plan_sql(duckdb::Connection& connection, std::string_view query);
Outcome run_plan(duckdb::Connection& connection, NamedPlan plan, const Wrapping& wrapping = {});

/// Null at the end.
duckdb::unique_ptr<duckdb::DataChunk> fetch(duckdb::QueryResult& result);
/// The one number that a wrapped query gives.
std::uint64_t count_of(const Outcome& result);
/// It checks that the result has these columns.
std::unique_ptr<RowStream> stream_of(duckdb::Connection& connection, Outcome result, std::vector<Field> columns);

}  // namespace dipper::engine::duck

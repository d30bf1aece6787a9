#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include <memory>
#include <span>
#include <vector>

#include "engine/duck/bridge.h"
#include "engine/duck/look_up/parameters.h"
#include "scan/plan.h"

namespace dipper::engine::duck {

/// DuckDB's optimised plan of an OpenQuery: a topic's scan, and steps that each take rows as they come. It holds
/// nothing of the statement that made it, such as a connection, a table or offsets. Any thread may read it.
struct LookUpPlan {
  using Expressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

  struct Step {
    enum class Kind : std::uint8_t { Filter, Projection, Limit };

    Kind kind;
    /// A filter has one.
    Expressions expressions;
    /// A limit passes the rows from `first` up to `end`.
    std::uint64_t first = 0;
    std::uint64_t end = 0;
  };

  /// Plans the query for the client's running job, and contacts no broker. Null if the plan has other steps.
  static std::unique_ptr<const LookUpPlan> make(duckdb::ClientContext& client, OpenQuery query);

  /// The statement's table, with the columns that the optimiser added to the scan.
  [[nodiscard]] std::shared_ptr<const scan::Table> extended(std::shared_ptr<const scan::Table> table) const;
  /// What the scan may be pruned by. `table` is an extended one.
  [[nodiscard]] scan::Predicate predicate(duckdb::ClientContext& client, const scan::Table& table,
                                          std::span<const Literal> literals) const;

  /// Has no bind data.
  duckdb::unique_ptr<duckdb::LogicalGet> get;
  /// From the scan upwards.
  std::vector<Step> steps;
  /// The filters that the scan may know of, on the scan's columns.
  Expressions tests;
  // As in the scan's plan and its table's definition.
  std::vector<scan::Subject> leaves;
  std::vector<formats::json::PathSpec> json_paths;
  bool paths_read_column = false;
};

}  // namespace dipper::engine::duck

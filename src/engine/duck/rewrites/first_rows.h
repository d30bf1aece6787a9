#pragma once

#include <duckdb/planner/bound_result_modifier.hpp>

#include <cstdint>

#include "engine/duck/cluster/plan_edits.h"

namespace dipper::engine::duck {

/// Asks for an aggregate that keeps each group's first rows in some order. Its value is a struct of the columns and
/// then the row's place from 1, with the fields `f0`, `f1` and so on; or else a list of such structs.
struct FirstRows {
  /// Whether the aggregate can compare these keys itself. Otherwise it must be given one BLOB that sorts as they do.
  static bool can_pack(const duckdb::vector<duckdb::BoundOrderByNode>& order);
  static bool can_hold(const duckdb::LogicalType& type);

  /// Takes the expressions.
  Terms::value_type call();

  duckdb::vector<duckdb::BoundOrderByNode> order;
  Terms columns;
  std::uint32_t limit = 1;
  /// Must be true if the limit is above 1, or a group can be empty.
  bool gives_list = true;
};

}  // namespace dipper::engine::duck

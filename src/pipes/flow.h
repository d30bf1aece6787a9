#pragma once

#include <string>
#include <vector>

#include "engine/names.h"
#include "hiveql/query.h"

namespace dipper::pipes {

/// How the rows of one table reach a query's result.
struct Flow {
  /// With its database.
  hiveql::TableName table;
  bool is_topic = false;
  /// Empty if the result for all of the table's rows is the results for any parts of them, put together. Otherwise what
  /// prevents that, such as "an aggregate".
  std::string obstacle;
};

/// One for each table that a query reads, through its views too. Those of FROM clauses come first, from left to right.
/// The query must have been translated, which checks its names and its depth. Throws Unsupported for `pipe_rows`.
std::vector<Flow> flows_of(const hiveql::Query& query, engine::Names& names, const std::string& database);

}  // namespace dipper::pipes

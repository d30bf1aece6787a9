#pragma once

#include <string>
#include <vector>

#include "engine/names.h"
#include "hiveql/query.h"

namespace dipper::pipes {

/// How the rows of one table reach a query's result.
struct Flow {
  /// The name includes the database.
  hiveql::TableName table;
  bool is_topic = false;
  /// Empty if the query can run on parts of the table, with the results concatenated. Otherwise names the construct
  /// that prevents this, such as "an aggregate".
  std::string obstacle;
};

/// One flow for each table that a query reads, also through views. Tables in FROM clauses come first, left to right.
/// The query must have been translated, which checks its names and its depth. Throws Unsupported for `pipe_rows`.
std::vector<Flow> flows_of(const hiveql::Query& query, engine::Names& names, const std::string& database);

}  // namespace dipper::pipes

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/duck/planning.h"
#include "engine/row_stream.h"

namespace dipper::engine::duck {

/// The rows of the query that `start` begins, which must have `columns` and must not ask for DuckDB's own stream.
/// Returns when the query has ended, or has made as many rows as it may before some are read. Throws Error.
std::unique_ptr<RowStream> stream_of(duckdb::Connection& connection, const std::function<Pending()>& start,
                                     std::vector<Field> columns);

}  // namespace dipper::engine::duck

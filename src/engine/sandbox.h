#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/cancellation.h"
#include "common/types/type.h"
#include "common/types/value.h"

/// Runs queries on a client protocol's own catalog. Each query gets a new DuckDB instance that can reach nothing else.
namespace dipper::engine::sandbox {

/// A row's values as text. An empty optional is NULL.
using Row = std::vector<std::optional<std::string>>;

struct TableRows {
  std::string table;
  std::vector<Row> rows;
};

/// A query's result. Columns are BOOLEAN, SMALLINT, INT, BIGINT, DOUBLE or STRING. A list is a STRING in braces.
struct Answer {
  std::vector<Field> columns;
  std::vector<std::vector<Value>> rows;
};

/// Runs the trusted `setup`, adds the rows, and answers one SELECT in DuckDB's dialect. Throws Error.
Answer query(std::string_view setup, const std::vector<TableRows>& tables, const std::string& select,
             const Row& parameters, const Cancellation& cancellation);

}  // namespace dipper::engine::sandbox

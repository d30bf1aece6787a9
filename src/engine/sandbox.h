#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/cancellation.h"
#include "common/types/type.h"
#include "common/types/value.h"

/// Queries on a client protocol's own catalog, in a DuckDB that is made for one of them and can reach nothing else.
namespace dipper::engine::sandbox {

/// Values as text, which is empty for NULL.
using Row = std::vector<std::optional<std::string>>;

struct ColumnMapping {
  std::string table;
  std::vector<Row> rows;
};

/// Its columns are BOOLEAN, SMALLINT, INT, BIGINT, DOUBLE or STRING. A list is a STRING in braces.
struct Answer {
  std::vector<Field> columns;
  std::vector<std::vector<Value>> rows;
};

/// Runs the trusted `setup`, adds the rows, and answers one SELECT in DuckDB's dialect. Throws Error.
Answer query(std::string_view setup, const std::vector<ColumnMapping>& fillings, const std::string& select,
             const Row& parameters, const Cancellation& cancellation);

}  // namespace dipper::engine::sandbox

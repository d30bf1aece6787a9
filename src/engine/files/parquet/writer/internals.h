#pragma once

#include <duckdb/function/copy_function.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/schema.h"

/// This folder reaches into DuckDB's Parquet writer, which `state` holds. Its sources need DuckDB's copy of Thrift.
namespace dipper::engine::duck {

/// Gives each of the writer's columns the ids, names and Parquet types of its field. The writer must take a uuid or a
/// `fixed` as a BLOB, and a time as a BIGINT, and must have no rows yet.
void give_fields(duckdb::GlobalFunctionData& state, const std::vector<iceberg::NestedField>& fields);

/// What a footer says of one row group.
struct WrittenGroup {
  struct Column {
    std::int64_t bytes = 0;
    std::int64_t values = 0;
    std::optional<std::int64_t> nulls;
    /// In Parquet's plain encoding. Those of a long text are bounds, and not values.
    std::optional<std::string> least;
    std::optional<std::string> greatest;
  };

  std::int64_t offset = 0;
  std::int64_t rows = 0;
  /// One for each primitive field, depth first.
  std::vector<Column> columns;
};
std::vector<WrittenGroup> written_groups(duckdb::GlobalFunctionData& state);

}  // namespace dipper::engine::duck

#pragma once

#include <duckdb/planner/expression.hpp>

#include <vector>

#include "catalog/partition_filter.h"
#include "common/types/type.h"

namespace dipper::engine::duck {

/// What a catalog can use of some tests, which all hold and read the keys by their indexes.
catalog::PartitionFilter partition_filter(duckdb::ClientContext& client,
                                          const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& tests,
                                          const std::vector<Field>& keys);

}  // namespace dipper::engine::duck

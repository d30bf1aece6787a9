#pragma once

#include <duckdb/planner/expression.hpp>

#include <vector>

#include "catalog/partition_filter.h"
#include "common/types/type.h"

namespace dipper::engine::duck {

/// The part of `tests` that a catalog can evaluate. The tests are ANDed, and refer to partition keys by index.
catalog::PartitionFilter partition_filter(duckdb::ClientContext& client,
                                          const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& tests,
                                          const std::vector<Field>& keys);

}  // namespace dipper::engine::duck

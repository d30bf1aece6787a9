#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include "engine/files/filter_hints.h"
#include "iceberg/predicate.h"

/// Each function gives a predicate that holds for every row that passes the filters. The scan's first columns are the
/// schema's.
namespace dipper::engine::duck {

/// `hints` must have noted the filters.
iceberg::Predicate predicate_of(duckdb::ClientContext& client, const iceberg::Schema& schema,
                                const duckdb::LogicalGet& get,
                                const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters,
                                const FilterHints& hints);
iceberg::Predicate predicate_of(duckdb::ClientContext& client, const iceberg::Schema& schema,
                                const duckdb::vector<duckdb::column_t>& columns, const duckdb::TableFilterSet& filters);

}  // namespace dipper::engine::duck

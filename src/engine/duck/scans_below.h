#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include <functional>
#include <initializer_list>
#include <string_view>

namespace dipper::engine::duck {

enum class Reach : std::uint8_t {
  /// Every scan whose rows reach the step unchanged and affect no other rows.
  Any,
  /// As Any, but only the scan that runs in the step's own pipeline.
  SamePipeline,
};

/// Calls `visit` for each scan in `reach` that the expression may read, with the expression on that scan's columns.
void for_scans_below(duckdb::LogicalOperator& step, const duckdb::Expression& expression, Reach reach,
                     const std::function<void(duckdb::LogicalGet&, const duckdb::Expression&)>& visit);

/// Whether a step outputs its inputs' columns under the same bindings, and its rows depend only on the columns that its
/// expressions name.
bool keeps_columns(const duckdb::LogicalOperator& step);

/// Whether a join reads all of its second input before it starts on the first.
bool builds_before_probing(const duckdb::LogicalOperator& step);

/// DuckDB pushes no filter that could fail, such as `substr(day, 1, 7) = '2031-04'`, below a select list. This function
/// copies such filters to the scans named in `scans`, and leaves the originals in place. With `is_last`, on the
/// optimised plan, any scan below a barrier also gets the filters that may cross the barrier.
void show_filters_to_scans(duckdb::ClientContext& client, duckdb::LogicalOperator& step,
                           const std::vector<std::string_view>& scans, bool is_last);

}  // namespace dipper::engine::duck

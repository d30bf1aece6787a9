#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include <functional>
#include <initializer_list>
#include <string_view>

namespace dipper::engine::duck {

enum class Reach : std::uint8_t {
  /// The scans whose rows reach a step as they are, and affect no others.
  Any,
  /// Only the one of those that runs in the step's own pipeline.
  SamePipeline,
};

/// Gives `visit` each such scan that the expression may read, with the expression in terms of its columns.
void for_scans_below(duckdb::LogicalOperator& step, const duckdb::Expression& expression, Reach reach,
                     const std::function<void(duckdb::LogicalGet&, const duckdb::Expression&)>& visit);

/// Whether a step's rows have its inputs' columns, under the same bindings, and depend on no column that its
/// expressions do not name.
bool keeps_columns(const duckdb::LogicalOperator& step);

/// Whether a join has all of its second input before it starts on the first.
bool builds_before_probing(const duckdb::LogicalOperator& step);

/// DuckDB moves no filter that could fail, such as `substr(day, 1, 7) = '2031-04'`, below a select list, so it would
/// never reach a scan. This shows such filters to the scans with these names, and leaves them where they are.
/// The last call, on the optimised plan, also shows any scan below a barrier what may cross that.
void show_filters_to_scans(duckdb::ClientContext& client, duckdb::LogicalOperator& step,
                           const std::vector<std::string_view>& scans, bool is_last);

}  // namespace dipper::engine::duck

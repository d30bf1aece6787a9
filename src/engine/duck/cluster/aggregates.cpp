// GROUP BY: as much as can be is worked out before rows move.
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>

#include <algorithm>

#include "engine/duck/aggregate_bridge.h"
#include "engine/duck/cluster/stage_planner.h"
#include "engine/duck/rewrites/partial_aggregates.h"

namespace dipper::engine::duck {

using duckdb::LogicalAggregate;

std::pair<Plan&, Plan&> StagePlanner::halve(Plan& step) {
  duckdb::ClientContext& client = *connection_.context;
  step->ResolveOperatorTypes();
  const duckdb::vector<duckdb::ColumnBinding> old_columns = step->GetColumnBindings();
  client.RunFunctionInTransaction(
      [&] { step = in_halves(client, step->Cast<LogicalAggregate>(), [&] { return new_table(); }); });
  note_renamed(old_columns, *step);
  return {step->children[0], step->children[0]->children[0]};
}

StagePlanner::Part StagePlanner::cut_aggregate(Plan& step, Part input) {
  const auto& whole = step->Cast<LogicalAggregate>();
  if (input.stage) drop_idle_repeats(whole.expressions);
  const bool is_total = whole.groups.empty();
  const auto sets = static_cast<double>(std::max<std::size_t>(whole.grouping_sets.size(), 1));
  const double rows = is_total ? sets : std::max(input.rows, 1.0) * sets;
  const auto finish = [&](Plan& last, Part below, std::string_view reason) {
    Part part = bring_together(*last, std::move(below), keys_of_all_sets(last->Cast<LogicalAggregate>()), reason);
    rename_columns(*last);
    return part;
  };
  const std::string_view keyless = is_total ? "an aggregate without GROUP BY cannot be merged from parts"
                                            : "the grouping sets have no key in common";
  const bool has_distinct = std::ranges::any_of(whole.expressions, is_distinct);
  const auto reads_rows = [](const Terms::value_type& call) {
    return !is_distinct(call) || !std::ranges::all_of(call->Cast<duckdb::BoundAggregateExpression>().children,
                                                      &duckdb::Expression::IsFoldable);
  };

  Part part;
  if (!input.stage || !std::ranges::all_of(whole.expressions, can_halve) ||
      !std::ranges::all_of(whole.expressions, reads_rows)) {
    part = finish(step, std::move(input), keyless);
  } else if (const auto [upper, lower] = halve(step); !has_distinct) {
    part = finish(upper, std::move(input), is_total ? "" : keyless);
  } else {
    part = cut_aggregate(lower, std::move(input));
    rename_columns(*upper);
    const bool merges =
        std::ranges::none_of(upper->expressions, is_distinct) && std::ranges::all_of(upper->expressions, can_halve);
    part = merges ? cut_aggregate(upper, std::move(part)) : finish(upper, std::move(part), keyless);
  }
  rename_columns(*step);
  part.rows = rows;
  return part;
}

}  // namespace dipper::engine::duck

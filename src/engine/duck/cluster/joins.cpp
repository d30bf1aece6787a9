// Joins, and the correlated subqueries that DuckDB plans as joins.
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_delim_get.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>

#include <algorithm>

#include "engine/duck/cluster/plan_edits.h"
#include "engine/duck/cluster/stage_planner.h"

namespace dipper::engine::duck {
namespace {

using duckdb::ExpressionType;
using duckdb::JoinType;
using duckdb::LogicalComparisonJoin;

JoinType kind_of(const duckdb::LogicalOperator& step) {
  return step.type == duckdb::LogicalOperatorType::LOGICAL_CROSS_PRODUCT ? JoinType::INNER
                                                                         : step.Cast<duckdb::LogicalJoin>().join_type;
}

/// Whether a row of that input comes out only with a match, so that every task may have all of them.
bool may_repeat(JoinType kind, std::size_t input) {
  using enum JoinType;
  const bool leads_right = kind == RIGHT || kind == RIGHT_SEMI || kind == RIGHT_ANTI;
  return kind == INNER || (kind != OUTER && leads_right == (input == 0));
}

double most_rows(JoinType kind, double left, double right) {
  using enum JoinType;
  if (kind == SEMI || kind == ANTI || kind == MARK || kind == SINGLE) return left;
  if (kind == RIGHT_SEMI || kind == RIGHT_ANTI) return right;
  return (std::max(left, 1.0) * std::max(right, 1.0)) + (kind == OUTER ? 1 : 0);
}

/// The conditions by which both inputs can be shuffled.
std::vector<const duckdb::JoinCondition*> shuffle_conditions(const duckdb::LogicalOperator& step) {
  std::vector<const duckdb::JoinCondition*> chosen;
  if (step.type != duckdb::LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return chosen;
  const auto& join = step.Cast<LogicalComparisonJoin>();
  const auto is_null_safe = [](const auto& each) {
    return each.comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
  };
  // IN is NULL or false by rows that do not match. Those lie with the same outer values, or witnesses stand for them.
  const bool is_in = join.join_type == JoinType::MARK && !std::ranges::all_of(join.conditions, is_null_safe);
  if (is_in && join.mark_types.empty() && join.conditions.size() > 1) return chosen;
  for (const duckdb::JoinCondition& condition : join.conditions) {
    const bool is_equality = condition.comparison == ExpressionType::COMPARE_EQUAL;
    const bool is_key = is_null_safe(condition) || (is_equality && (!is_in || join.conditions.size() == 1));
    if (is_key && !condition.left->IsVolatile() && !condition.right->IsVolatile()) chosen.push_back(&condition);
  }
  return chosen;
}

}  // namespace

StagePlanner::Part StagePlanner::cut_join(duckdb::LogicalOperator& step, std::vector<Part> inputs) {
  const JoinType kind = kind_of(step);
  const double rows = most_rows(kind, inputs[0].rows, inputs[1].rows);
  const auto can_broadcast = [&](std::size_t side) {
    return inputs[1 - side].stage && is_small(inputs[side]) && may_repeat(kind, side);
  };
  const auto can_move = [&](const Part& input) { return input.stage || is_small(input); };

  Part part;
  if (can_broadcast(0) || can_broadcast(1)) {
    const std::size_t side = can_broadcast(1) && (!can_broadcast(0) || inputs[1].rows <= inputs[0].rows) ? 1 : 0;
    std::optional<std::vector<std::string>> batches = broadcast(step.children[side], inputs[side]);
    if (!batches) return cut_join(step, std::move(inputs));
    part = std::move(inputs[1 - side]);
    std::ranges::move(*batches, std::back_inserter(part.stage->broadcast));
  } else if (shuffle_conditions(step).empty() ||
             std::ranges::all_of(inputs, [&](auto& one) { return is_small(one); })) {
    part = on_driver(step, std::move(inputs), "a join has no equality to shuffle by, and no side to broadcast");
  } else if (!std::ranges::all_of(inputs, can_move)) {
    part = on_driver(step, std::move(inputs), "one side of a join is there, and is large");
  } else {
    for (const std::size_t side : {0, 1}) inputs[side] = to_cluster(step.children[side], std::move(inputs[side]));
    if (!inputs[0].stage || !inputs[1].stage) return cut_join(step, std::move(inputs));
    rename_columns(step);
    std::vector<Terms> keys(2);
    bool needs_witnesses = false;
    for (const duckdb::JoinCondition* condition : shuffle_conditions(step)) {
      keys[0].push_back(condition->left->Copy());
      keys[1].push_back(condition->right->Copy());
      needs_witnesses = kind == JoinType::MARK && condition->comparison == ExpressionType::COMPARE_EQUAL;
    }
    part = shuffle(step.children, std::move(inputs), std::move(keys), needs_witnesses);
  }
  part.rows = rows;
  return part;
}

/// One input of such a join is a subquery that reads the distinct values of some columns of the other. Once the other
/// is kept, those are a DISTINCT of it, and the join is an ordinary one.
StagePlanner::Part StagePlanner::cut_correlated(Plan& step) {
  auto& join = step->Cast<LogicalComparisonJoin>();
  const std::size_t outer = join.delim_flipped ? 1 : 0;
  Plan& outer_step = step->children[outer];
  std::vector<Part> inputs(2);
  inputs[outer] = cut(outer_step);
  inputs[outer] = to_cluster(outer_step, std::move(inputs[outer]));
  rename_columns(join);

  Outer values{.rows = {.rows = inputs[outer].rows}};
  const Terms columns = columns_of(*outer_step);
  for (const auto& read : join.duplicate_eliminated_columns) values.columns.push_back(place_among(columns, *read));
  const bool is_kept = inputs[outer].stage && std::ranges::count(values.columns, columns.size()) == 0;
  if (is_kept) {
    values.rows = keep(outer_step, std::move(inputs[outer]));
    inputs[outer] = read_kept(outer_step, values.rows);
    outer_step->ResolveOperatorTypes();
    values.types = outer_step->types;
    join.type = duckdb::LogicalOperatorType::LOGICAL_COMPARISON_JOIN;
    join.duplicate_eliminated_columns.clear();
    join.delim_flipped = false;
  }
  outer_.push_back(std::move(values));
  inputs[1 - outer] = cut(step->children[1 - outer]);
  outer_.pop_back();

  rename_columns(join);
  const double rows = most_rows(join.join_type, inputs[0].rows, inputs[1].rows);
  Part part = is_kept ? cut_step(step, std::move(inputs))
                      : on_driver(join, std::move(inputs), "the outer rows of a correlated subquery are there");
  rename_columns(join);
  part.rows = rows;
  return part;
}

StagePlanner::Part StagePlanner::cut_outer_values(Plan& step) {
  const Outer& outer = outer_.back();
  if (!outer.rows.kept) return {.rows = outer.rows.rows, .is_pinned = true};
  const duckdb::vector<duckdb::ColumnBinding> old_columns = step->GetColumnBindings();
  Plan kept = duckdb::make_uniq<duckdb::LogicalDelimGet>(new_table(), outer.types);
  Part part = read_kept(kept, outer.rows);
  const Terms all = columns_of(*kept);
  Terms read;
  for (const std::size_t column : outer.columns) read.push_back(all[column]->Copy());
  Plan values = project(std::move(kept), std::move(read), new_table());
  Plan distinct = duckdb::make_uniq<duckdb::LogicalDistinct>(columns_of(*values), duckdb::DistinctType::DISTINCT);
  step = stack(std::move(distinct), std::move(values));
  note_renamed(old_columns, *step);
  part = cut_distinct(*step, std::move(part));
  rename_columns(*step);
  return part;
}

}  // namespace dipper::engine::duck

#include "engine/duck/cluster/plan_edits.h"

#include <duckdb/optimizer/column_binding_replacer.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include <algorithm>

#include "engine/duck/topic_scan.h"

namespace dipper::engine::duck {

Terms columns_of(duckdb::LogicalOperator& step) {
  step.ResolveOperatorTypes();
  Terms columns;
  for (const duckdb::ColumnBinding& binding : step.GetColumnBindings()) {
    columns.push_back(duckdb::make_uniq<duckdb::BoundColumnRefExpression>(step.types[columns.size()], binding));
  }
  return columns;
}

Terms copy_of(const Terms& terms) {
  Terms copy;
  for (const auto& term : terms) copy.push_back(term->Copy());
  return copy;
}

Plan stack(Plan upper, Plan lower) {
  upper->children.push_back(std::move(lower));
  return upper;
}

Plan project(Plan input, Terms columns, idx_t table_index) {
  return stack(duckdb::make_uniq<duckdb::LogicalProjection>(table_index, std::move(columns)), std::move(input));
}

void replace_step(duckdb::LogicalOperator& plan, Plan& step, const duckdb::vector<duckdb::ColumnBinding>& old_columns,
                  Plan other) {
  duckdb::ColumnBindingReplacer renaming;
  const auto columns = other->GetColumnBindings();
  for (const duckdb::ColumnBinding& old : old_columns) {
    renaming.replacement_bindings.emplace_back(old, columns[renaming.replacement_bindings.size()]);
  }
  renaming.stop_operator = other.get();
  step = std::move(other);
  renaming.VisitOperator(plan);
}

void set_ranges(duckdb::LogicalOperator& step, const std::vector<kafka::Split>& ranges) {
  if (BoundTopic* topic = topic_read_by(step)) topic->plan.ranges = ranges;
  for (const Plan& child : step.children) set_ranges(*child, ranges);
}

std::size_t place_among(const Terms& terms, const duckdb::Expression& term) {
  return std::ranges::find_if(terms, [&](const auto& each) { return each->Equals(term); }) - terms.begin();
}

}  // namespace dipper::engine::duck

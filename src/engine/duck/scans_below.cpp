#include "engine/duck/scans_below.h"

#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

#include <algorithm>
#include <array>

#include "engine/duck/barriers.h"

namespace dipper::engine::duck {
namespace {

using duckdb::Expression;
using duckdb::JoinType;
using duckdb::LogicalOperator;
using Test = duckdb::unique_ptr<Expression>;
using Step = duckdb::LogicalOperatorType;

/// Select lists that each repeat a column would double a test at every level.
bool is_small(const Expression& test) {
  int room = 2000;
  const std::function<void(const Expression&)> count = [&](const Expression& part) {
    if (--room > 0) duckdb::ExpressionIterator::EnumerateChildren(part, count);
  };
  count(test);
  return room > 0;
}

/// Whether the input's rows reach the output as they are, and affect no others.
bool passes_on(const LogicalOperator& step, std::size_t input) {
  if (step.type == Step::LOGICAL_COMPARISON_JOIN || step.type == Step::LOGICAL_ANY_JOIN) {
    const JoinType join = step.Cast<duckdb::LogicalJoin>().join_type;
    return join == JoinType::INNER || (join == JoinType::RIGHT ? input == 1 : input == 0 && join != JoinType::OUTER);
  }
  return step.type == Step::LOGICAL_FILTER || step.type == Step::LOGICAL_CROSS_PRODUCT ||
         step.type == Step::LOGICAL_UNNEST || step.type == Step::LOGICAL_ORDER_BY;
}

bool has_barrier(const LogicalOperator& step) {
  return is_barrier(step) || std::ranges::any_of(step.children, [](const auto& child) { return has_barrier(*child); });
}

bool streams(const LogicalOperator& step, std::size_t input) {
  return input == 0 && step.type != Step::LOGICAL_ORDER_BY &&
         (step.children.size() == 1 || step.type == Step::LOGICAL_CROSS_PRODUCT || builds_before_probing(step));
}

/// The expression on the columns of one input of a union. Null if it reads none of the union's columns.
Test on_input(const Expression& expression, const duckdb::LogicalSetOperation& all, LogicalOperator& input) {
  const duckdb::vector<duckdb::ColumnBinding> bindings = input.GetColumnBindings();
  bool reads_it = false;
  Test below = expression.Copy();
  duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
      below, [&](duckdb::BoundColumnRefExpression& column, Test& /*place*/) {
        if (column.binding.table_index != all.table_index) return;
        reads_it = true;
        column.binding = bindings[column.binding.column_index];
      });
  return reads_it ? std::move(below) : nullptr;
}

}  // namespace

bool keeps_columns(const LogicalOperator& step) {
  constexpr std::array kSteps{Step::LOGICAL_FILTER,     Step::LOGICAL_COMPARISON_JOIN, Step::LOGICAL_ANY_JOIN,
                              Step::LOGICAL_DELIM_JOIN, Step::LOGICAL_CROSS_PRODUCT,   Step::LOGICAL_UNNEST,
                              Step::LOGICAL_WINDOW,     Step::LOGICAL_ORDER_BY,        Step::LOGICAL_TOP_N,
                              Step::LOGICAL_LIMIT};
  return std::ranges::count(kSteps, step.type) > 0;
}

bool builds_before_probing(const LogicalOperator& step) {
  if (step.type != Step::LOGICAL_COMPARISON_JOIN) return false;
  // Two inequalities alone have DuckDB sort both inputs.
  const auto& conditions = step.Cast<duckdb::LogicalComparisonJoin>().conditions;
  return conditions.size() == 1 ||
         std::ranges::count(conditions, duckdb::ExpressionType::COMPARE_EQUAL, &duckdb::JoinCondition::comparison) > 0;
}

void for_scans_below(LogicalOperator& step, const Expression& expression, Reach reach,
                     const std::function<void(duckdb::LogicalGet&, const Expression&)>& visit) {
  if (step.type == Step::LOGICAL_GET) return visit(step.Cast<duckdb::LogicalGet>(), expression);
  if (is_barrier(step)) {
    return for_scans_below(*step.children[0], expression, reach, [&](duckdb::LogicalGet& get, const Expression& below) {
      if (may_cross_barrier(below, get)) visit(get, below);
    });
  }
  if (step.type == Step::LOGICAL_PROJECTION && is_small(expression)) {
    bool reads_it = false;
    Test below = expression.Copy();
    duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
        below, [&](const duckdb::BoundColumnRefExpression& column, Test& place) {
          if (column.binding.table_index != step.Cast<duckdb::LogicalProjection>().table_index) return;
          reads_it = true;
          place = step.expressions[column.binding.column_index]->Copy();
        });
    if (reads_it) for_scans_below(*step.children[0], *below, reach, visit);
  }
  if (step.type == Step::LOGICAL_UNION && reach == Reach::Any && step.Cast<duckdb::LogicalSetOperation>().setop_all) {
    for (const auto& input : step.children) {
      const Test below = on_input(expression, step.Cast<duckdb::LogicalSetOperation>(), *input);
      if (below) for_scans_below(*input, *below, reach, visit);
    }
  }
  for (std::size_t input = 0; input < step.children.size(); ++input) {
    if (passes_on(step, input) && (reach == Reach::Any || streams(step, input))) {
      for_scans_below(*step.children[input], expression, reach, visit);
    }
  }
}

void show_filters_to_scans(duckdb::ClientContext& client, LogicalOperator& step,
                           const std::vector<std::string_view>& scans, bool is_last) {
  const bool is_barred = step.type == Step::LOGICAL_FILTER && has_barrier(step);
  const auto show = [&](duckdb::LogicalGet& get, const Expression& test) {
    if (!is_barred && (!test.CanThrow() || std::ranges::count(scans, get.function.name) == 0)) return;
    if (!get.function.pushdown_complex_filter || (is_barred && !is_last)) return;
    duckdb::vector<Test> tests;
    tests.push_back(test.Copy());
    get.function.pushdown_complex_filter(client, get, get.bind_data.get(), tests);
  };
  for (const Test& test : step.expressions) {
    if (step.type == Step::LOGICAL_FILTER && is_small(*test)) {
      for_scans_below(*step.children[0], *test, Reach::Any, show);
    }
  }
  for (const auto& child : step.children) show_filters_to_scans(client, *child, scans, is_last);
}

}  // namespace dipper::engine::duck

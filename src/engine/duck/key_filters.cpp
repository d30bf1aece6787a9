// DuckDB moves no filter that could fail, such as `substr(day, 1, 7) = '2031-04'`, below a select list, so it would
// never reach a scan. This shows each scan of files such filters, and leaves them where they are.
#include "engine/duck/key_filters.h"

#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_join.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "engine/translation.h"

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

void show(duckdb::ClientContext& client, LogicalOperator& step, const Expression& test) {
  if (step.type == Step::LOGICAL_GET) {
    auto& get = step.Cast<duckdb::LogicalGet>();
    if (!test.CanThrow() || (get.function.name != kParquetScan && get.function.name != kTextScan)) return;
    duckdb::vector<Test> tests;
    tests.push_back(test.Copy());
    return get.function.pushdown_complex_filter(client, get, get.bind_data.get(), tests);
  }
  if (step.type == Step::LOGICAL_PROJECTION && is_small(test)) {
    bool reads_it = false;
    Test below = test.Copy();
    duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
        below, [&](const duckdb::BoundColumnRefExpression& column, Test& place) {
          if (column.binding.table_index != step.Cast<duckdb::LogicalProjection>().table_index) return;
          reads_it = true;
          place = step.expressions[column.binding.column_index]->Copy();
        });
    if (reads_it) show(client, *step.children[0], *below);
  }
  for (std::size_t input = 0; input < step.children.size(); ++input) {
    if (passes_on(step, input)) show(client, *step.children[input], test);
  }
}

}  // namespace

void show_filters_to_file_scans(duckdb::ClientContext& client, LogicalOperator& step) {
  for (const Test& test : step.expressions) {
    if (step.type == Step::LOGICAL_FILTER && is_small(*test)) show(client, *step.children[0], *test);
  }
  for (const auto& child : step.children) show_filters_to_file_scans(client, *child);
}

}  // namespace dipper::engine::duck

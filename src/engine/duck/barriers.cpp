#include "engine/duck/barriers.h"

#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>

#include "engine/duck/operand.h"
#include "engine/duck/topic_scan.h"
#include "engine/translation.h"

namespace dipper::engine::duck {
namespace {

/// A join's filter must not reach a hidden row, whose values could show by whether a bad value in that row is read.
void drop_dynamic_filters(duckdb::LogicalOperator& step) {
  for (const auto& child : step.children) drop_dynamic_filters(*child);
  if (step.type == duckdb::LogicalOperatorType::LOGICAL_GET) step.Cast<duckdb::LogicalGet>().dynamic_filters = nullptr;
}

}  // namespace

bool is_barrier(const duckdb::LogicalOperator& step) {
  if (step.type != duckdb::LogicalOperatorType::LOGICAL_LIMIT) return false;
  const duckdb::BoundLimitNode& limit = step.Cast<duckdb::LogicalLimit>().limit_val;
  return limit.Type() == duckdb::LimitNodeType::CONSTANT_VALUE && limit.GetConstantValue() == kBarrierLimit;
}

bool may_cross_barrier(const duckdb::Expression& expression, const duckdb::LogicalGet& get) {
  // Files are only pruned by it. A test that fails on one partition's key prunes none, and so would tell of that key.
  if (get.function.name != kTopicScan) {
    using enum duckdb::ExpressionClass;
    const duckdb::ExpressionClass kind = expression.GetExpressionClass();
    bool only_compares = kind == BOUND_COLUMN_REF || kind == BOUND_CONSTANT || kind == BOUND_COMPARISON ||
                         kind == BOUND_BETWEEN || kind == BOUND_CONJUNCTION || kind == BOUND_OPERATOR;
    duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const duckdb::Expression& child) {
      only_compares = only_compares && may_cross_barrier(child, get);
    });
    return only_compares;
  }
  // A topic's scan never evaluates it, but would meet a hidden bad record or not by what that holds.
  const scan::Table& table = *get.bind_data->Cast<BoundTopic>().plan.table;
  bool only_bounds = true;
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundColumnRefExpression>(
      expression, [&](const duckdb::BoundColumnRefExpression& column) {
        const std::optional<Operand> operand = Operand::of(column, get, table);
        only_bounds = only_bounds && operand && operand->metadata();
      });
  return only_bounds || table.bad_records() != scan::BadRecords::Fail;
}

void remove_barriers(duckdb::unique_ptr<duckdb::LogicalOperator>& step) {
  for (auto& child : step->children) remove_barriers(child);
  if (!is_barrier(*step)) return;
  step = std::move(step->children[0]);
  drop_dynamic_filters(*step);
}

}  // namespace dipper::engine::duck

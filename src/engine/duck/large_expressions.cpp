#include "engine/duck/large_expressions.h"

#include <duckdb/optimizer/rule/distributivity.hpp>
#include <duckdb/parser/expression_map.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>

#include <algorithm>

#include "engine/duck/fences.h"

namespace dipper::engine::duck {
namespace {

using duckdb::BoundConjunctionExpression;
using duckdb::ExpressionType;
using Part = duckdb::unique_ptr<duckdb::Expression>;

constexpr std::size_t kMostTerms = 32;
constexpr int kMostLevels = 24;

void for_each_expression(duckdb::LogicalOperator& step, const std::function<void(Part&)>& visit) {
  for (const auto& child : step.children) for_each_expression(*child, visit);
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(step, [&](Part* expression) { visit(*expression); });
}

void group_terms(BoundConjunctionExpression& chain) {
  while (chain.children.size() > kMostTerms) {
    duckdb::vector<Part> terms = std::exchange(chain.children, {});
    const std::size_t groups = (terms.size() + kMostTerms - 1) / kMostTerms;
    for (std::size_t group = 0; group < groups; ++group) {
      auto grouped = duckdb::make_uniq<BoundConjunctionExpression>(chain.GetExpressionType());
      for (std::size_t at = terms.size() * group / groups; at < terms.size() * (group + 1) / groups; ++at) {
        grouped->children.push_back(std::move(terms[at]));
      }
      put_in_fence(chain.children.emplace_back(std::move(grouped)));
    }
  }
}

struct Levels {
  /// The expression's height, down to its leaves or fences.
  int count = 0;
  bool is_constant = true;
};

/// Fences off parts of the expression, so that none is tall or long. A constant stays whole, to be folded.
Levels cut_up(duckdb::Expression& expression, bool& has_cut) {
  using enum duckdb::ExpressionClass;
  Levels levels{.is_constant = expression.GetExpressionClass() != BOUND_COLUMN_REF};
  duckdb::ExpressionIterator::EnumerateChildren(expression, [&](Part& child) {
    Levels below = cut_up(*child, has_cut);
    if (below.count >= kMostLevels && !below.is_constant) {
      put_in_fence(child);
      has_cut = true;
      below.count = 0;
    }
    levels = {std::max(levels.count, below.count + 1), levels.is_constant && below.is_constant};
  });
  if (expression.GetExpressionClass() == BOUND_CONJUNCTION && !levels.is_constant) {
    auto& chain = expression.Cast<BoundConjunctionExpression>();
    has_cut = has_cut || chain.children.size() > kMostTerms;
    group_terms(chain);
  }
  return levels;
}

void join_up(Part& expression) {
  duckdb::ExpressionIterator::EnumerateChildren(*expression, join_up);
  take_out_of_fence(expression);
  if (expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONJUNCTION) return;
  duckdb::vector<Part>& terms = expression->Cast<BoundConjunctionExpression>().children;
  for (Part& term : std::exchange(terms, {})) {
    if (term->GetExpressionType() == expression->GetExpressionType()) {
      std::ranges::move(term->Cast<BoundConjunctionExpression>().children, std::back_inserter(terms));
    } else {
      terms.push_back(std::move(term));
    }
  }
}

/// DuckDB compares each `a <> constant` of a filter with all the others on `a`. So many of them become one NOT IN.
void merge_exclusions(duckdb::LogicalFilter& filter) {
  duckdb::expression_map_t<std::vector<Part*>> by_operand;
  for (Part& test : filter.expressions) {
    if (test->GetExpressionType() != ExpressionType::COMPARE_NOTEQUAL) continue;
    const auto& comparison = test->Cast<duckdb::BoundComparisonExpression>();
    if (comparison.right->GetExpressionType() == ExpressionType::VALUE_CONSTANT && !comparison.left->IsVolatile()) {
      by_operand[*comparison.left].push_back(&test);
    }
  }
  for (const auto& [operand, tests] : by_operand) {
    if (tests.size() <= kMostTerms) continue;
    auto merged = duckdb::make_uniq<duckdb::BoundOperatorExpression>(ExpressionType::COMPARE_NOT_IN,
                                                                     duckdb::LogicalType::BOOLEAN);
    merged->children.push_back(operand.get().Copy());
    for (Part* test : tests) {
      merged->children.push_back(
          std::move(std::exchange(*test, nullptr)->Cast<duckdb::BoundComparisonExpression>().right));
    }
    *tests[0] = std::move(merged);
  }
  std::erase(filter.expressions, nullptr);
}

bool is_long_filter(const duckdb::LogicalOperator& step) {
  return step.type == duckdb::LogicalOperatorType::LOGICAL_FILTER && step.expressions.size() > kMostTerms;
}

bool has_long_filter(const duckdb::LogicalOperator& step) {
  return is_long_filter(step) ||
         std::ranges::any_of(step.children, [](const auto& child) { return has_long_filter(*child); });
}

void merge_all_exclusions(duckdb::LogicalOperator& step) {
  for (const auto& child : step.children) merge_all_exclusions(*child);
  if (is_long_filter(step)) merge_exclusions(step.Cast<duckdb::LogicalFilter>());
}

}  // namespace

void simplify_large_expressions(duckdb::Optimizer& optimizer, duckdb::LogicalOperator& plan) {
  bool has_cut = false;
  for_each_expression(plan, [&](Part& expression) { cut_up(*expression, has_cut); });
  if (!has_cut && !has_long_filter(plan)) return;
  duckdb::ExpressionRewriter& rewriter = optimizer.rewriter;
  rewriter.VisitOperator(plan);
  for_each_expression(plan, join_up);
  merge_all_exclusions(plan);
  // This rule finds a join's condition that every term of an OR repeats.
  rewriter.rules.clear();
  rewriter.rules.push_back(duckdb::make_uniq<duckdb::DistributivityRule>(rewriter));
}

void fence_large_expressions(duckdb::LogicalOperator& plan) {
  bool has_cut = false;
  for_each_expression(plan, [&](Part& expression) { cut_up(*expression, has_cut); });
}

}  // namespace dipper::engine::duck

#include "engine/duck/fences.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>
#include <duckdb/planner/operator/logical_materialized_cte.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include <algorithm>
#include <map>

#include "engine/duck/functions.h"

namespace dipper::engine::duck {
namespace {

constexpr const char* kFence = "fence";

duckdb::ScalarFunction fence() {
  duckdb::ScalarFunction function(kFence, {duckdb::LogicalType::ANY}, duckdb::LogicalType::ANY,
                                  duckdb::ScalarFunction::NopFunction);
  function.stability = duckdb::FunctionStability::VOLATILE;
  function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  return function;
}

/// Works out, from the scans up, how many nodes a reference to each column would become.
class Fencer {
 public:
  void visit(duckdb::LogicalOperator& step) {
    using enum duckdb::LogicalOperatorType;
    for (const auto& child : step.children) {
      visit(*child);
      if (step.type == LOGICAL_MATERIALIZED_CTE) {
        common_tables_.try_emplace(step.Cast<duckdb::LogicalMaterializedCTE>().table_index, child.get());
      }
    }
    if (step.type == LOGICAL_PROJECTION) return fence_off(step.Cast<duckdb::LogicalProjection>());
    if (step.type == LOGICAL_UNION || step.type == LOGICAL_EXCEPT || step.type == LOGICAL_INTERSECT) {
      for (const auto& child : step.children) pass_on(*child, step);
    } else if (step.type == LOGICAL_CTE_REF) {
      const auto definition = common_tables_.find(step.Cast<duckdb::LogicalCTERef>().cte_index);
      if (definition != common_tables_.end()) pass_on(*definition->second, step);
    } else if (step.type == LOGICAL_AGGREGATE_AND_GROUP_BY) {
      const auto& groups = step.Cast<duckdb::LogicalAggregate>();
      for (idx_t index = 0; index < groups.groups.size(); ++index) {
        growth_[{groups.group_index, index}] = growth_of(*groups.groups[index]);
      }
    }
  }

 private:
  /// How many nodes the expression gains when its columns are replaced, and how many it has.
  struct Size {
    std::size_t gained = 0;
    std::size_t own = 0;
  };

  void measure(const duckdb::Expression& expression, Size& size) {
    ++size.own;
    if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF) {
      const auto known = growth_.find(expression.Cast<duckdb::BoundColumnRefExpression>().binding);
      if (known != growth_.end()) size.gained += known->second;
    }
    duckdb::ExpressionIterator::EnumerateChildren(expression,
                                                  [&](const duckdb::Expression& child) { measure(child, size); });
  }

  std::size_t growth_of(const duckdb::Expression& expression) {
    Size size;
    measure(expression, size);
    return size.gained + size.own - 1;
  }

  void fence_off(duckdb::LogicalProjection& list) {
    constexpr std::size_t kMostGained = 500;
    for (idx_t index = 0; index < list.expressions.size(); ++index) {
      duckdb::unique_ptr<duckdb::Expression>& item = list.expressions[index];
      Size size;
      measure(*item, size);
      if (size.own == 1 || size.gained <= kMostGained) {
        if (size.gained + size.own > 1) growth_[{list.table_index, index}] = size.gained + size.own - 1;
        continue;
      }
      put_in_fence(item);
    }
  }

  void pass_on(duckdb::LogicalOperator& from, duckdb::LogicalOperator& to) {
    if (growth_.empty()) return;
    const auto inputs = from.GetColumnBindings();
    const auto outputs = to.GetColumnBindings();
    for (std::size_t index = 0; index < std::min(inputs.size(), outputs.size()); ++index) {
      const std::size_t growth = growth_[inputs[index]];
      growth_[outputs[index]] = std::max(growth_[outputs[index]], growth);
    }
  }

  duckdb::column_binding_map_t<std::size_t> growth_;
  std::map<idx_t, duckdb::LogicalOperator*> common_tables_;
};

}  // namespace

void register_fence(duckdb::ExtensionLoader& loader) { loader.RegisterFunction(fence()); }

void put_in_fence(duckdb::unique_ptr<duckdb::Expression>& expression) {
  duckdb::ScalarFunction function = fence();
  const duckdb::LogicalType type = function.return_type = expression->return_type;
  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> operand;
  operand.push_back(std::move(expression));
  expression =
      duckdb::make_uniq<duckdb::BoundFunctionExpression>(type, std::move(function), std::move(operand), nullptr);
}

void take_out_of_fence(duckdb::unique_ptr<duckdb::Expression>& expression) {
  if (function_name(*expression) != kFence) return;
  expression = std::move(expression->Cast<duckdb::BoundFunctionExpression>().children[0]);
}

void add_fences(duckdb::LogicalOperator& plan) { Fencer().visit(plan); }

void remove_fences(duckdb::LogicalOperator& plan) {
  for (const auto& child : plan.children) remove_fences(*child);
  std::ranges::for_each(plan.expressions, take_out_of_fence);
}

}  // namespace dipper::engine::duck

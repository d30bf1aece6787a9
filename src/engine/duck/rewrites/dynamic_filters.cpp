#include "engine/duck/rewrites/dynamic_filters.h"

#include <duckdb/optimizer/join_filter_pushdown_optimizer.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/null_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>
#include <duckdb/planner/operator/list.hpp>

#include <vector>

namespace dipper::engine::duck {
namespace {

using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using duckdb::TableFilterType;

bool picks_among_rows(const LogicalOperator& step) {
  using enum LogicalOperatorType;
  return step.type == LOGICAL_LIMIT || step.type == LOGICAL_TOP_N ||
         (step.type == LOGICAL_DISTINCT &&
          step.Cast<duckdb::LogicalDistinct>().distinct_type == duckdb::DistinctType::DISTINCT_ON);
}

/// Such a join pads the right rows whose partners were dropped with NULLs, and those may come first in an order.
bool keeps_lone_right_rows(const LogicalOperator& step) {
  return step.type == LogicalOperatorType::LOGICAL_COMPARISON_JOIN &&
         duckdb::IsRightOuterJoin(step.Cast<duckdb::LogicalJoin>().join_type);
}

void drop_bound(duckdb::LogicalGet& get, const duckdb::LogicalTopN& top) {
  const auto is_its = [&](const auto& filter) { return TopBound::in(*filter).data == top.dynamic_filter; };
  std::erase_if(get.table_filters.filters, [&](auto& entry) {
    if (entry.second->filter_type != TableFilterType::CONJUNCTION_AND) return is_its(entry.second);
    auto& parts = entry.second->template Cast<duckdb::ConjunctionAndFilter>().child_filters;
    std::erase_if(parts, is_its);
    return parts.empty();
  });
}

class FilterCheck {
 public:
  /// Of the joins and sorts above the step, the first so many must not filter what lies below it.
  struct Barred {
    std::size_t joins = 0;
    std::size_t tops = 0;
  };

  void visit(LogicalOperator& step, Barred barred) {
    if (step.type == LogicalOperatorType::LOGICAL_GET) drop_from(step.Cast<duckdb::LogicalGet>(), barred);
    const Barred above{joins_.size(), tops_.size()};
    if (picks_among_rows(step)) barred = above;
    if (keeps_lone_right_rows(step)) barred.tops = above.tops;
    if (const auto* join = dynamic_cast<duckdb::LogicalComparisonJoin*>(&step);
        join != nullptr && join->filter_pushdown) {
      joins_.push_back(join->filter_pushdown.get());
    }
    if (step.type == LogicalOperatorType::LOGICAL_TOP_N && step.Cast<duckdb::LogicalTopN>().dynamic_filter) {
      tops_.push_back(&step.Cast<duckdb::LogicalTopN>());
    }
    for (const auto& child : step.children) visit(*child, barred);
    joins_.resize(above.joins);
    tops_.resize(above.tops);
  }

 private:
  void drop_from(duckdb::LogicalGet& get, Barred barred) {
    for (std::size_t join = 0; join < barred.joins; ++join) {
      std::erase_if(joins_[join]->probe_info,
                    [&](const auto& target) { return target.dynamic_filters == get.dynamic_filters; });
    }
    for (std::size_t top = 0; top < barred.tops; ++top) drop_bound(get, *tops_[top]);
  }

  std::vector<duckdb::JoinFilterPushdownInfo*> joins_;
  std::vector<const duckdb::LogicalTopN*> tops_;
};

}  // namespace

TopBound TopBound::in(const duckdb::TableFilter& filter) {
  if (filter.filter_type != TableFilterType::OPTIONAL_FILTER) return {};
  const duckdb::TableFilter* inner = filter.Cast<duckdb::OptionalFilter>().child_filter.get();
  const bool keeps_nulls = inner->filter_type == TableFilterType::CONJUNCTION_OR;
  if (keeps_nulls) inner = inner->Cast<duckdb::ConjunctionOrFilter>().child_filters.back().get();
  if (inner->filter_type != TableFilterType::DYNAMIC_FILTER) return {};
  return {inner->Cast<duckdb::DynamicFilter>().filter_data, keeps_nulls};
}

duckdb::vector<duckdb::PushdownFilterTarget> scans_giving(const duckdb::Expression& key, LogicalOperator& input) {
  duckdb::vector<duckdb::PushdownFilterTarget> targets;
  if (key.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) return targets;
  duckdb::vector<duckdb::JoinFilterPushdownColumn> columns(1);
  columns[0].probe_column_index = key.Cast<duckdb::BoundColumnRefExpression>().binding;
  duckdb::JoinFilterPushdownOptimizer::GetPushdownFilterTargets(input, columns, targets);
  return targets;
}

void add_double_bounds(LogicalOperator& plan) {
  using enum duckdb::ExpressionType;
  for (const auto& child : plan.children) add_double_bounds(*child);
  if (plan.type != LogicalOperatorType::LOGICAL_TOP_N) return;
  auto& top = plan.Cast<duckdb::LogicalTopN>();
  const duckdb::BoundOrderByNode& key = top.orders[0];
  if (key.expression->return_type != duckdb::LogicalType::DOUBLE) return;
  for (const duckdb::PushdownFilterTarget& target : scans_giving(*key.expression, *top.children[0])) {
    if (!top.dynamic_filter) {
      top.dynamic_filter = duckdb::make_shared_ptr<duckdb::DynamicFilterData>();
      top.dynamic_filter->filter = duckdb::make_uniq<duckdb::ConstantFilter>(
          key.type == duckdb::OrderType::ASCENDING ? COMPARE_LESSTHANOREQUALTO : COMPARE_GREATERTHANOREQUALTO,
          duckdb::Value::DOUBLE(0));
    }
    duckdb::unique_ptr<duckdb::TableFilter> bound = duckdb::make_uniq<duckdb::DynamicFilter>(top.dynamic_filter);
    if (key.null_order == duckdb::OrderByNullType::NULLS_FIRST) {
      auto either = duckdb::make_uniq<duckdb::ConjunctionOrFilter>();
      either->child_filters.push_back(duckdb::make_uniq<duckdb::IsNullFilter>());
      either->child_filters.push_back(std::move(bound));
      bound = std::move(either);
    }
    target.get.table_filters.PushFilter(column_of(target), duckdb::make_uniq<duckdb::OptionalFilter>(std::move(bound)));
  }
}

void drop_unsound_filters(LogicalOperator& plan) { FilterCheck().visit(plan, {}); }

}  // namespace dipper::engine::duck

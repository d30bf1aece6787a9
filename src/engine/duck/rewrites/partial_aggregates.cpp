#include "engine/duck/rewrites/partial_aggregates.h"

#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/list.hpp>

#include <algorithm>

namespace dipper::engine::duck {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::LogicalAggregate;
using Term = Terms::value_type;

const BoundAggregateExpression& as_call(const Term& term) { return term->Cast<BoundAggregateExpression>(); }
bool is_count(const Term& term) { return as_call(term).function.name.starts_with("count"); }

/// The aggregate that makes one of this call's results from several. Null if there is none.
const char* merger_of(const Term& term) {
  const BoundAggregateExpression& call = as_call(term);
  const std::string& name = call.function.name;
  if (call.IsDistinct() || call.order_bys || call.children.size() > 1) return nullptr;
  if (name == "min" || name == "max") return name == "min" ? "min" : "max";
  return name == "count" || name == "count_star" || name == "sum" || name == "sum_no_overflow" ? "sum" : nullptr;
}

Term bind_merger(duckdb::ClientContext& client, const char* name, Term partial) {
  auto& functions = duckdb::Catalog::GetSystemCatalog(client)
                        .GetEntry<duckdb::AggregateFunctionCatalogEntry>(client, DEFAULT_SCHEMA, name)
                        .functions;
  const duckdb::AggregateFunction function = functions.GetFunctionByArguments(client, {partial->return_type});
  Terms arguments;
  arguments.push_back(std::move(partial));
  return duckdb::FunctionBinder(client).BindAggregateFunction(function, std::move(arguments));
}

Term or_zero(Term count) {
  auto first =
      duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_COALESCE, count->return_type);
  first->children.push_back(std::move(count));
  first->children.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BIGINT(0)));
  return first;
}

void halve_sets(duckdb::Optimizer& optimizer, Plan& root, Plan& step) {
  // With fewer, one grouping more could cost as much as it saves.
  constexpr std::size_t kLeastSets = 3;
  for (Plan& child : step->children) halve_sets(optimizer, root, child);
  if (step->type != duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  auto& whole = step->Cast<LogicalAggregate>();
  if (whole.grouping_sets.size() < kLeastSets || !std::ranges::all_of(whole.expressions, merger_of)) return;
  const auto old_columns = whole.GetColumnBindings();
  replace_step(*root, step, old_columns,
               in_halves(optimizer.context, whole, [&] { return optimizer.binder.GenerateTableIndex(); }));
}

}  // namespace

bool is_distinct(const Term& call) { return as_call(call).IsDistinct(); }

/// A call with DISTINCT gives the same when its arguments have been made keys of a lower aggregate.
bool can_halve(const Term& call) {
  return is_distinct(call) ? !as_call(call).filter && !as_call(call).order_bys : merger_of(call) != nullptr;
}

Terms keys_of_all_sets(const LogicalAggregate& aggregate) {
  Terms keys;
  for (idx_t key = 0; key < aggregate.groups.size(); ++key) {
    if (std::ranges::all_of(aggregate.grouping_sets, [&](const auto& set) { return set.contains(key); })) {
      keys.push_back(aggregate.groups[key]->Copy());
    }
  }
  return keys;
}

Plan in_halves(duckdb::ClientContext& client, LogicalAggregate& whole, const std::function<idx_t()>& new_table) {
  auto lower = duckdb::make_uniq<LogicalAggregate>(new_table(), new_table(), Terms());
  auto upper = duckdb::make_uniq<LogicalAggregate>(new_table(), new_table(), Terms());
  upper->groupings_index = new_table();
  upper->grouping_sets = whole.grouping_sets;
  upper->grouping_functions = whole.grouping_functions;

  const auto as_key = [&](const Term& term) -> Term {
    const std::size_t place = place_among(lower->groups, *term);
    if (place == lower->groups.size()) lower->groups.push_back(term->Copy());
    return duckdb::make_uniq<duckdb::BoundColumnRefExpression>(term->return_type,
                                                               duckdb::ColumnBinding(lower->group_index, place));
  };
  for (const Term& key : whole.groups) upper->groups.push_back(as_key(key));
  const std::size_t own_keys = lower->groups.size();
  for (const Term& call : whole.expressions) {
    if (is_distinct(call)) {
      for (Term& argument : upper->expressions.emplace_back(call->Copy())->Cast<BoundAggregateExpression>().children) {
        if (!argument->IsFoldable()) argument = as_key(argument);
      }
      continue;
    }
    const duckdb::ColumnBinding partial(lower->aggregate_index, lower->expressions.size());
    lower->expressions.push_back(call->Copy());
    upper->expressions.push_back(bind_merger(
        client, merger_of(call), duckdb::make_uniq<duckdb::BoundColumnRefExpression>(call->return_type, partial)));
  }
  // With one key more, and none rolled up, the lower aggregate has already left each value once.
  if (lower->groups.size() <= own_keys + 1 && keys_of_all_sets(whole).size() == whole.groups.size()) {
    for (const Term& call : upper->expressions) {
      const auto is_new_key = [&](const Term& argument) {
        return argument->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF &&
               argument->Cast<duckdb::BoundColumnRefExpression>().binding.column_index == own_keys;
      };
      if (is_distinct(call) && std::ranges::any_of(as_call(call).children, is_new_key)) {
        call->Cast<BoundAggregateExpression>().aggr_type = duckdb::AggregateType::NON_DISTINCT;
      }
    }
  }

  duckdb::GroupingSet& all_keys = lower->grouping_sets.emplace_back();
  while (all_keys.size() < lower->groups.size()) all_keys.insert(all_keys.size());
  Plan halves = stack(std::move(upper), stack(std::move(lower), std::move(whole.children[0])));
  Terms columns = columns_of(*halves);
  for (std::size_t index = 0; index < whole.expressions.size(); ++index) {
    const Term& call = whole.expressions[index];
    Term& column = columns[whole.groups.size() + index];
    column = duckdb::BoundCastExpression::AddCastToType(client, std::move(column), call->return_type);
    if (is_count(call)) column = or_zero(std::move(column));
  }
  return project(std::move(halves), std::move(columns), new_table());
}

void group_once_for_sets(duckdb::Optimizer& optimizer, Plan& plan) { halve_sets(optimizer, plan, plan); }

}  // namespace dipper::engine::duck

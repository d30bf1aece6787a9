// GROUP BY: as much as can be is worked out before rows move.
#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/list.hpp>

#include <algorithm>

#include "engine/duck/cluster/plan_edits.h"
#include "engine/duck/cluster/stage_planner.h"

namespace dipper::engine::duck {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::LogicalAggregate;
using Term = duckdb::unique_ptr<duckdb::Expression>;

const BoundAggregateExpression& as_call(const Term& term) { return term->Cast<BoundAggregateExpression>(); }
bool is_distinct(const Term& term) { return as_call(term).IsDistinct(); }
bool is_count(const Term& term) { return as_call(term).function.name.starts_with("count"); }

/// The aggregate that makes one of this call's results from several. Null if there is none.
const char* merger_of(const Term& term) {
  const BoundAggregateExpression& call = as_call(term);
  const std::string& name = call.function.name;
  if (call.IsDistinct() || call.order_bys || call.children.size() > 1) return nullptr;
  if (name == "min" || name == "max") return name == "min" ? "min" : "max";
  return name == "count" || name == "count_star" || name == "sum" || name == "sum_no_overflow" ? "sum" : nullptr;
}

/// A call with DISTINCT gives the same when its arguments have been made keys of a lower aggregate.
bool can_halve(const Term& term) {
  return is_distinct(term) ? !as_call(term).filter && !as_call(term).order_bys : merger_of(term) != nullptr;
}

/// The keys that are in every grouping set.
Terms keys_of_all_sets(const LogicalAggregate& aggregate) {
  Terms keys;
  for (idx_t key = 0; key < aggregate.groups.size(); ++key) {
    if (std::ranges::all_of(aggregate.grouping_sets, [&](const auto& set) { return set.contains(key); })) {
      keys.push_back(aggregate.groups[key]->Copy());
    }
  }
  return keys;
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

}  // namespace

std::pair<Plan&, Plan&> StagePlanner::halve(Plan& step) {
  duckdb::ClientContext& client = *connection_.context;
  step->ResolveOperatorTypes();
  const Plan old = std::move(step);
  auto& whole = old->Cast<LogicalAggregate>();
  const duckdb::vector<duckdb::ColumnBinding> old_columns = whole.GetColumnBindings();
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
    client.RunFunctionInTransaction([&] {
      upper->expressions.push_back(bind_merger(
          client, merger_of(call), duckdb::make_uniq<duckdb::BoundColumnRefExpression>(call->return_type, partial)));
    });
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

  Plan halves = stack(std::move(upper), stack(std::move(lower), std::move(whole.children[0])));
  Terms columns = columns_of(*halves);
  for (std::size_t index = 0; index < whole.expressions.size(); ++index) {
    const Term& call = whole.expressions[index];
    Term& column = columns[whole.groups.size() + index];
    column = duckdb::BoundCastExpression::AddCastToType(client, std::move(column), call->return_type);
    if (is_count(call)) column = or_zero(std::move(column));
  }
  step = project(std::move(halves), std::move(columns), new_table());
  note_renamed(old_columns, *step);
  return {step->children[0], step->children[0]->children[0]};
}

StagePlanner::Part StagePlanner::cut_aggregate(Plan& step, Part input) {
  const auto& whole = step->Cast<LogicalAggregate>();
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
  const auto reads_rows = [](const Term& call) {
    return !is_distinct(call) || !std::ranges::all_of(as_call(call).children, &duckdb::Expression::IsFoldable);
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
    part = std::ranges::any_of(upper->expressions, is_distinct) ? finish(upper, std::move(part), keyless)
                                                                : cut_aggregate(upper, std::move(part));
  }
  rename_columns(*step);
  part.rows = rows;
  return part;
}

}  // namespace dipper::engine::duck

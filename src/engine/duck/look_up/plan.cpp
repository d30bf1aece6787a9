#include "engine/duck/look_up/plan.h"

#include <duckdb/execution/column_binding_resolver.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/planner.hpp>

#include <algorithm>
#include <array>

#include "common/finally.h"
#include "engine/duck/filter_bounds.h"
#include "engine/duck/functions.h"
#include "engine/duck/scans_below.h"
#include "engine/duck/topic_scan.h"

namespace dipper::engine::duck {
namespace {

using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using StepKind = LookUpPlan::Step::Kind;

/// DuckDB gives up on a parameter in a filter that it could show to a scan.
void hide_filters_from_scan(LogicalOperator& step) {
  if (topic_read_by(step) != nullptr) step.Cast<duckdb::LogicalGet>().function.pushdown_complex_filter = nullptr;
  for (const auto& child : step.children) hide_filters_from_scan(*child);
}

/// Null unless DuckDB found each parameter's type.
Plan optimised(duckdb::ClientContext& client, OpenQuery query) {
  Plan plan;
  RunningJob& running = RunningJob::of(client);
  TopicTable& topic = running.job.query.topics[0];
  topic.part = std::make_shared<scan::Plan>(scan::Plan{topic.table});
  auto on_planned = std::exchange(running.job.on_planned, nullptr);
  running.taken_plan = &plan;
  const Finally restore([&] {
    topic.part = nullptr;
    running.job.on_planned = std::move(on_planned);
    running.taken_plan = nullptr;
  });
  client.RunFunctionInTransaction([&] {
    duckdb::Planner planner(client);
    planner.CreatePlan(std::move(query.statement));
    if (!planner.properties.bound_all_parameters) return;
    hide_filters_from_scan(*planner.plan);
    duckdb::Optimizer(*planner.binder, client).Optimize(std::move(planner.plan));
    const auto is_typed = [](const auto& entry) { return entry.second->return_type.IsValid(); };
    if (!std::ranges::all_of(planner.value_map, is_typed)) plan = nullptr;
  });
  return plan;
}

/// The bind data of some of DuckDB's functions refers to the connection that bound them, so only known ones may have
/// any. A volatile call must not be repeated when a look-up starts again.
bool outlasts_statement(const duckdb::Expression& expression) {
  constexpr auto kPlain =
      std::to_array<std::string_view>({"struct_extract", "list_extract", "map_extract_value", "struct_pack",
                                       "list_value", "concat", "||", "~~", "+", "-", "*", "/", "round"});
  bool outlasts = true;
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
    const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
    outlasts = call.function.stability == duckdb::FunctionStability::CONSISTENT &&
               (!call.bind_info || kernel_of(call) != nullptr || std::ranges::count(kPlain, call.function.name) > 0);
  }
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const duckdb::Expression& child) { outlasts = outlasts && outlasts_statement(child); });
  return outlasts;
}

bool is_look_up(LogicalOperator& step) {
  using enum duckdb::LimitNodeType;
  if (topic_read_by(step) != nullptr) return step.Cast<duckdb::LogicalGet>().table_filters.filters.empty();
  bool is_known =
      step.type == LogicalOperatorType::LOGICAL_FILTER || step.type == LogicalOperatorType::LOGICAL_PROJECTION;
  if (step.type == LogicalOperatorType::LOGICAL_LIMIT) {
    const auto& limit = step.Cast<duckdb::LogicalLimit>();
    is_known = limit.limit_val.Type() == CONSTANT_VALUE && limit.offset_val.Type() == CONSTANT_VALUE;
    is_known = is_known || (limit.limit_val.Type() == CONSTANT_VALUE && limit.offset_val.Type() == UNSET);
  }
  return is_known &&
         std::ranges::all_of(step.expressions, [](const auto& each) { return outlasts_statement(*each); }) &&
         is_look_up(*step.children[0]);
}

LookUpPlan::Expressions tests_for_scan(LogicalOperator& root) {
  LookUpPlan::Expressions tests;
  for (LogicalOperator* step = &root; !step->children.empty(); step = step->children[0].get()) {
    if (step->type != LogicalOperatorType::LOGICAL_FILTER) continue;
    for (const auto& test : step->expressions) {
      for_scans_below(
          *step->children[0], *test, Reach::Any,
          [&](duckdb::LogicalGet& /*get*/, const duckdb::Expression& below) { tests.push_back(below.Copy()); });
    }
  }
  return tests;
}

void add_filter(duckdb::LogicalFilter& filter, std::vector<LookUpPlan::Step>& steps) {
  if (filter.expressions.size() > 1) {
    auto all = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_AND);
    all->children = std::exchange(filter.expressions, {});
    filter.expressions.push_back(std::move(all));
  }
  if (!filter.expressions.empty()) steps.push_back({StepKind::Filter, std::move(filter.expressions)});
  if (!filter.HasProjectionMap()) return;
  LookUpPlan::Expressions kept;
  for (const idx_t column : filter.projection_map) {
    kept.push_back(duckdb::make_uniq<duckdb::BoundReferenceExpression>(filter.types[kept.size()], column));
  }
  steps.push_back({StepKind::Projection, std::move(kept)});
}

void take_steps(Plan step, LookUpPlan& into) {
  if (const BoundTopic* topic = topic_read_by(*step)) {
    into.leaves = topic->plan.leaves;
    into.json_paths = topic->plan.table->definition().json_paths;
    into.paths_read_column = topic->plan.table->definition().paths_read_column;
    into.get = duckdb::unique_ptr_cast<LogicalOperator, duckdb::LogicalGet>(std::move(step));
    into.get->bind_data = nullptr;
    return;
  }
  take_steps(std::move(step->children[0]), into);
  if (step->type == LogicalOperatorType::LOGICAL_FILTER) {
    add_filter(step->Cast<duckdb::LogicalFilter>(), into.steps);
  } else if (step->type == LogicalOperatorType::LOGICAL_PROJECTION) {
    into.steps.push_back({StepKind::Projection, std::move(step->expressions)});
  } else {
    const auto& limit = step->Cast<duckdb::LogicalLimit>();
    const idx_t first =
        limit.offset_val.Type() == duckdb::LimitNodeType::UNSET ? 0 : limit.offset_val.GetConstantValue();
    into.steps.push_back({StepKind::Limit, {}, first, first + limit.limit_val.GetConstantValue()});
  }
}

}  // namespace

std::unique_ptr<const LookUpPlan> LookUpPlan::make(duckdb::ClientContext& client, OpenQuery query) {
  Plan plan = optimised(client, std::move(query));
  if (!plan || plan->types != logical_types(RunningJob::of(client).job.query.columns) || !is_look_up(*plan)) {
    return nullptr;
  }
  auto made = std::make_unique<LookUpPlan>();
  made->tests = tests_for_scan(*plan);
  duckdb::ColumnBindingResolver().VisitOperator(*plan);
  take_steps(std::move(plan), *made);
  return made;
}

std::shared_ptr<const scan::Table> LookUpPlan::extended(std::shared_ptr<const scan::Table> table) const {
  if (json_paths.empty()) return table;
  const auto copy = std::make_shared<scan::Table>(*table);
  for (const formats::json::PathSpec& path : json_paths) copy->add_json_path(path, paths_read_column);
  return copy;
}

scan::Predicate LookUpPlan::predicate(duckdb::ClientContext& client, const scan::Table& table,
                                      std::span<const Literal> literals) const {
  Expressions filled;
  for (const auto& test : tests) filled.push_back(with_literals(client, *test, literals));
  return bounds_of(filled, *get, table);
}

}  // namespace dipper::engine::duck

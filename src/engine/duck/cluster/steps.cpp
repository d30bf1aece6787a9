// Where each kind of step runs.
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/list.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "engine/duck/barriers.h"
#include "engine/duck/cluster/exchange_scan.h"
#include "engine/duck/cluster/plan_edits.h"
#include "engine/duck/cluster/stage_planner.h"
#include "engine/duck/functions.h"
#include "engine/duck/topic_scan.h"
#include "engine/files/avro/scan.h"
#include "engine/files/orc/format.h"
#include "engine/files/parquet/format.h"
#include "engine/files/plan.h"
#include "engine/functions/host.h"
#include "engine/tasks/task_ledger.h"
#include "iceberg/worker_scan.h"

namespace dipper::engine::duck {
namespace {

using duckdb::LogicalOperator;
using enum duckdb::LogicalOperatorType;

bool calls_this_process(const duckdb::Expression& expression) {
  const std::string_view name = function_name(expression);
  bool calls = name == kHostKernel || name == kRecordColumns;
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const duckdb::Expression& child) { calls = calls || calls_this_process(child); });
  return calls;
}

bool calls_this_process(LogicalOperator& step) {
  bool calls = false;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      step, [&](const auto* expression) { calls = calls || calls_this_process(**expression); });
  return calls;
}

/// Empty unless both numbers are constants.
std::optional<idx_t> rows_needed_by(const duckdb::LogicalLimit& limit) {
  using duckdb::LimitNodeType;
  const bool has_offset = limit.offset_val.Type() != LimitNodeType::UNSET;
  if (limit.limit_val.Type() != LimitNodeType::CONSTANT_VALUE ||
      (has_offset && limit.offset_val.Type() != LimitNodeType::CONSTANT_VALUE)) {
    return std::nullopt;
  }
  return std::min(limit.limit_val.GetConstantValue() + (has_offset ? limit.offset_val.GetConstantValue() : 0),
                  kBarrierLimit - 1);
}

const Terms& partitions_of(const duckdb::Expression& window) {
  return window.Cast<duckdb::BoundWindowExpression>().partitions;
}

}  // namespace

StagePlanner::Part StagePlanner::cut(Plan& step) {
  if (step->type == LOGICAL_MATERIALIZED_CTE) return cut_common_table(step);
  if (step->type == LOGICAL_DELIM_JOIN) return cut_correlated(step);
  if (step->children.empty()) return cut_leaf(step);
  std::vector<Part> inputs;
  for (Plan& child : step->children) inputs.push_back(cut(child));
  rename_columns(*step);
  Part part = cut_step(step, std::move(inputs));
  rename_columns(*step);
  return part;
}

StagePlanner::Part StagePlanner::cut_step(Plan& step, std::vector<Part> inputs) {
  constexpr double kItemsInArray = 100;
  if (calls_this_process(*step)) {
    return on_driver(*step, std::move(inputs), "it calls a function that only the driver has");
  }
  Part& input = inputs[0];
  switch (step->type) {
    case LOGICAL_PROJECTION:
    case LOGICAL_FILTER:
      return std::move(input);
    case LOGICAL_UNNEST:
      input.rows *= kItemsInArray;
      return std::move(input);
    case LOGICAL_EXPRESSION_GET:
      input.rows *= static_cast<double>(step->Cast<duckdb::LogicalExpressionGet>().expressions.size());
      return std::move(input);
    case LOGICAL_LIMIT:
    case LOGICAL_TOP_N:
      return is_barrier(*step) ? std::move(input) : cut_limit(*step, std::move(input));
    case LOGICAL_AGGREGATE_AND_GROUP_BY:
      return cut_aggregate(step, std::move(input));
    case LOGICAL_DISTINCT:
      return cut_distinct(*step, std::move(input));
    case LOGICAL_WINDOW:
      return cut_window(step, std::move(input));
    case LOGICAL_COMPARISON_JOIN:
    case LOGICAL_ANY_JOIN:
    case LOGICAL_CROSS_PRODUCT:
      return cut_join(*step, std::move(inputs));
    case LOGICAL_UNION:
    case LOGICAL_EXCEPT:
    case LOGICAL_INTERSECT:
      return cut_set_operation(step, std::move(inputs));
    case LOGICAL_ORDER_BY:
      return on_driver(*step, std::move(inputs), "ORDER BY has no LIMIT");
    default:
      return on_driver(*step, std::move(inputs), fmt::format("{} needs all of its rows", step->GetName()));
  }
}

StagePlanner::Part StagePlanner::on_driver(LogicalOperator& step, std::vector<Part> inputs, std::string_view reason) {
  Part all;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Part input = to_driver(step.children[index], std::move(inputs[index]), reason);
    all.rows += input.rows;
    all.is_pinned = all.is_pinned || input.is_pinned;
  }
  return all;
}

StagePlanner::Part StagePlanner::cut_leaf(Plan& step) {
  switch (step->type) {
    case LOGICAL_GET:
      return cut_scan(step);
    case LOGICAL_DELIM_GET:
      return cut_outer_values(step);
    case LOGICAL_CTE_REF: {
      const Shared& table = common_tables_[step->Cast<duckdb::LogicalCTERef>().cte_index];
      return table.kept ? read_kept(step, table) : Part{.rows = table.rows, .is_pinned = true};
    }
    case LOGICAL_CHUNK_GET:
      return {.rows = static_cast<double>(step->Cast<duckdb::LogicalColumnDataGet>().collection->Count())};
    default:
      return {.rows = 1};
  }
}

StagePlanner::Part StagePlanner::cut_scan(Plan& step) {
  auto& get = step->Cast<duckdb::LogicalGet>();
  if (const std::optional<std::int64_t> id = exchange_read_by(get)) {
    const Exchange& held = running_.exchanges.at(*id);
    const auto rows = static_cast<double>(held.rows);
    if (!held.kept) return {.rows = rows};
    // The scan may have lost some of its columns, which a new one would have again.
    redirect_exchange(get, held.kept->id);
    return chained_to(*held.kept, rows);
  }

  Part part;
  std::vector<TaskSplit> splits;
  if (const BoundTopic* topic = topic_read_by(get)) {
    const std::int64_t offsets = scan::total_offsets(topic->plan.ranges);
    part.rows = static_cast<double>(offsets);
    splits = split_topic(topic->plan, distribution_, slots());
    if (!lines_) running_.job.context->counters().offsets_planned += offsets;
  } else {
    const FilePlan& files = *files_read_by(get);
    part.rows = static_cast<double>(files.estimate()->estimated_cardinality);
    if (files.table().is_private()) return part;
    if (!lines_ && get.function.name == kParquetScan) require_declared_column(*connection_.context, files);
    if (!lines_ && get.function.name == kOrcScan) orcfile::require_declared_column(files);
    if (!lines_ && get.function.name == kAvroScan) require_avro_column(files, running_.job.context->cancellation());
    part.scan = {files.index(), files.table().layout().definition, files.table().is_exact()};
    const std::vector<lake::DataFile> listed = files.files();
    part.scan->stores = files.table().carried_settings(listed);
    splits = split_files(listed, distribution_, slots());
    if (const auto* scan = iceberg::TableScan::of(files.table())) {
      for (TaskSplit& split : splits) split = {.iceberg_files = iceberg::save_for_worker(*scan, split.files)};
    }
  }
  part.stage = {.id = distribution_.ledger->new_id(), .tasks = splits.size()};
  for (const TaskSplit& split : splits) part.stage->splits.push_back(split.save());
  return part;
}

StagePlanner::Part StagePlanner::cut_limit(LogicalOperator& step, Part input) {
  const auto* top = step.type == LOGICAL_TOP_N ? &step.Cast<duckdb::LogicalTopN>() : nullptr;
  const std::optional<idx_t> needed =
      top != nullptr ? top->limit + top->offset : rows_needed_by(step.Cast<duckdb::LogicalLimit>());
  if (needed && input.stage) {
    duckdb::vector<duckdb::BoundOrderByNode> orders;
    for (std::size_t key = 0; top != nullptr && key < top->orders.size(); ++key) {
      orders.push_back(top->orders[key].Copy());
    }
    Plan first = top != nullptr ? Plan(duckdb::make_uniq<duckdb::LogicalTopN>(std::move(orders), *needed, 0))
                                : duckdb::make_uniq<duckdb::LogicalLimit>(
                                      duckdb::BoundLimitNode::ConstantValue(*needed), duckdb::BoundLimitNode());
    step.children[0] = stack(std::move(first), std::move(step.children[0]));
  }
  Part part = to_driver(step.children[0], std::move(input));
  if (needed) part.rows = std::min(part.rows, static_cast<double>(*needed));
  return part;
}

StagePlanner::Part StagePlanner::cut_distinct(LogicalOperator& step, Part input) {
  const auto& distinct = step.Cast<duckdb::LogicalDistinct>();
  if (input.stage && !distinct.order_by) {
    step.children[0] =
        stack(duckdb::make_uniq<duckdb::LogicalDistinct>(copy_of(distinct.distinct_targets), distinct.distinct_type),
              std::move(step.children[0]));
  }
  return bring_together(step, std::move(input), copy_of(distinct.distinct_targets), "");
}

StagePlanner::Part StagePlanner::cut_window(Plan& step, Part input) {
  // The first functions that have a key in common stay in this step, and the others get one above it.
  Terms& windows = step->expressions;
  Terms keys = copy_of(partitions_of(*windows[0]));
  auto rest = windows.begin() + 1;
  for (; rest != windows.end() && input.stage && !keys.empty(); ++rest) {
    Terms common = copy_of(keys);
    const Terms& own = partitions_of(**rest);
    std::erase_if(common, [&](const auto& key) { return place_among(own, *key) == own.size(); });
    if (common.empty()) break;
    keys = std::move(common);
  }
  Part part = bring_together(*step, std::move(input), std::move(keys), "a window has no PARTITION BY");
  if (rest == windows.end() || !part.stage) return part;

  const idx_t table = step->Cast<duckdb::LogicalWindow>().window_index;
  const idx_t upper_table = new_table();
  Plan upper = duckdb::make_uniq<duckdb::LogicalWindow>(upper_table);
  for (auto moved = rest; moved != windows.end(); ++moved) {
    renamed_[{table, static_cast<idx_t>(moved - windows.begin())}] = {upper_table, upper->expressions.size()};
    upper->expressions.push_back(std::move(*moved));
  }
  windows.erase(rest, windows.end());
  rename_columns(*step);
  step = stack(std::move(upper), std::move(step));
  rename_columns(*step);
  return cut_window(step, std::move(part));
}

StagePlanner::Part StagePlanner::cut_set_operation(Plan& step, std::vector<Part> inputs) {
  const auto is_remote = [](const Part& input) { return input.stage.has_value(); };
  const bool appends = step->type == LOGICAL_UNION && step->Cast<duckdb::LogicalSetOperation>().setop_all;
  if (std::ranges::none_of(inputs, is_remote) ||
      std::ranges::all_of(inputs, [&](const Part& input) { return is_small(input) && !appends; }) ||
      std::ranges::any_of(inputs, [&](const Part& input) { return !is_remote(input) && !is_small(input); })) {
    return on_driver(*step, std::move(inputs), "one side of a set operation is there, and is large");
  }
  std::vector<Terms> keys;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    inputs[index] = to_cluster(step->children[index], std::move(inputs[index]));
    keys.push_back(columns_of(*step->children[index]));
  }
  if (!std::ranges::all_of(inputs, is_remote)) return on_driver(*step, std::move(inputs), "");
  if (!appends) return shuffle(step->children, std::move(inputs), std::move(keys), /*with_witnesses=*/false);

  const std::int64_t id = distribution_.ledger->new_id();
  Part all{Stage{id, Stage::Source::Chain}};
  const Plan sides = swap_for_exchange(step, id, "from the stages that are chained to it");
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    all.rows += inputs[index].rows;
    all.stage->tasks += inputs[index].stage->tasks;
    all.stage->inputs.push_back(seal(std::move(sides->children[index]), std::move(inputs[index]),
                                     {.partitioning = {id}}, fmt::format("chained to stage {}", id)));
  }
  return all;
}

StagePlanner::Part StagePlanner::cut_common_table(Plan& step) {
  Part definition = cut(step->children[0]);
  Shared& table = common_tables_[step->Cast<duckdb::LogicalMaterializedCTE>().table_index];
  table.rows = definition.rows;
  definition = to_cluster(step->children[0], std::move(definition));
  if (definition.stage) {
    table = keep(step->children[0], std::move(definition));
    step = std::move(step->children[1]);
    return cut(step);
  }
  Part part = to_driver(step->children[1], cut(step->children[1]), "a common table is there, and is large");
  part.is_pinned = part.is_pinned || definition.is_pinned;
  return part;
}

}  // namespace dipper::engine::duck

#include "engine/duck/cluster/stage_planner.h"

#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/duck/barriers.h"
#include "engine/duck/cluster/dispatch.h"
#include "engine/duck/cluster/exchange_scan.h"
#include "engine/duck/cluster/plan_edits.h"
#include "engine/duck/runtime_filters.h"
#include "engine/explain.h"
#include "iceberg/data_files.h"

namespace dipper::engine::duck {
namespace {

using Source = Stage::Source;

std::string plan_bytes(const duckdb::LogicalOperator& step) {
  duckdb::MemoryStream out;
  duckdb::SerializationOptions options;
  options.serialization_compatibility = duckdb::SerializationCompatibility::Latest();
  duckdb::BinarySerializer::Serialize(step, out, options);
  return {duckdb::char_ptr_cast(out.GetData()), out.GetPosition()};
}

void add_section(std::vector<std::string>& lines, std::string heading, Plan step) {
  lines.push_back(std::move(heading));
  add_runtime_filters(*step);
  remove_barriers(step);
  for (const std::string& line : plan_lines(step->ToString(duckdb::ExplainFormat::JSON))) lines.push_back("  " + line);
}

/// Spools the given batches and the rest of the result to the driver's disk. Returns a function that reads them.
auto spooled(duckdb::ClientContext& client, const std::vector<std::string>& first, Partitioner& rest) {
  const std::filesystem::path spill = duckdb::DBConfig::GetConfig(client).options.temporary_directory;
  const auto spool = std::make_shared<Spool>(spill.parent_path());
  for (const std::string& batch : first) spool->add(batch);
  while (const std::optional<Task::Piece> piece = rest.next()) spool->add(piece->batch);
  return [spool] { return spool->read(); };
}

std::string counted(std::size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

}  // namespace

StagePlanner::StagePlanner(duckdb::Connection& connection)
    : connection_(connection),
      running_(RunningJob::of(*connection.context)),
      distribution_(running_.job.distribution.value()),
      root_(plan_sql(connection, running_.job.query.sql)) {}

StagePlanner::Part StagePlanner::cut_root() {
  // Even a query that needs no task must not seem to have run on a cluster that is not there.
  if (!lines_) static_cast<void>(slots());
  return cut(root_.plan);
}

NamedPlan StagePlanner::for_driver() {
  translated([&] { to_driver(root_.plan, cut_root()); });
  return std::move(root_);
}

std::vector<std::string> StagePlanner::explain() {
  lines_.emplace();
  translated([&] {
    to_driver(root_.plan, cut_root());
    add_section(*lines_, "Driver", std::move(root_.plan));
  });
  for (const std::string& reason : driver_reasons_) lines_->push_back("It finishes on the driver, because " + reason);
  return std::move(*lines_);
}

std::uint64_t StagePlanner::write(const FileTarget& target) {
  return translated([&] {
    Part part = cut_root();
    if (!part.stage || !target.open_staging) {
      to_driver(root_.plan, std::move(part));
      return count_of(run_plan(connection_, std::move(root_), Wrapping::into_target()));
    }
    const auto [folder, most_partitions, stores, adopt] = target.open_staging();
    const Fragment::FileOutput output{target.layout.definition, folder, most_partitions, stores,
                                      target.iceberg != nullptr ? target.iceberg->workers_metadata() : ""};
    const Stage stage = seal(std::move(root_.plan), std::move(part), {.output = output}, "");
    run_to_end(stage, distribution_, running_.job.context->cancellation());
    std::uint64_t rows = 0;
    for (const TaskReport& report : distribution_.ledger->reports_of(stage.id)) {
      rows += report.rows;
      for (const auto& [partition, path] : report.files) target.admit(partition);
      for (const auto& [partition, path] : report.files) {
        target.iceberg != nullptr ? target.iceberg->adopt(path) : adopt(partition, path);
      }
    }
    return rows;
  });
}

StagePlanner::Held StagePlanner::hold() {
  return translated([&]() -> Held {
    Part part = cut_root();
    root_.plan->ResolveOperatorTypes();
    Exchange held{.types = root_.plan->types, .names = root_.names, .is_held = true};
    const std::int64_t id = distribution_.ledger->new_id();
    if (part.stage) {
      held.kept = keep(root_.plan, std::move(part)).kept;
      for (const TaskReport& report : distribution_.ledger->reports_of(held.kept->id)) held.rows += report.rows;
    } else {
      Partitioner partitioner(run_plan(connection_, std::move(root_)), {id});
      held.open = spooled(*connection_.context, {}, partitioner);
      held.rows = partitioner.rows();
    }
    return {exchange_sql(id), (running_.exchanges[id] = std::move(held)).rows};
  });
}

Stage StagePlanner::divide() {
  return translated([&] {
    Part part = cut_root();
    part = to_cluster(root_.plan, std::move(part));
    if (!part.stage || !part.stage->inputs.empty()) throw cannot_divide();
    return seal(std::move(root_.plan), std::move(part), {.columns = running_.job.query.columns}, "");
  });
}

bool StagePlanner::is_small(const Part& part) const {
  // One row is the least that a subquery or a total gives.
  return !part.is_pinned && part.rows <= static_cast<double>(std::max<std::uint64_t>(distribution_.small_rows, 1));
}

Stage StagePlanner::seal(Plan step, Part part, Fragment fragment, const std::string& fate) {
  Stage stage = std::move(part.stage.value());
  if (lines_) {
    add_section(*lines_, fmt::format("Stage {}: {}, {}", stage.id, counted(stage.tasks, "task"), fate),
                std::move(step));
    return stage;
  }
  set_ranges(*step, {});  // Each task is told its own.
  fragment.plan = plan_bytes(*step);
  fragment.threads = distribution_.task_threads;
  fragment.memory_bytes = distribution_.task_memory_bytes;
  fragment.scan = std::move(part.scan);
  fragment.keeps_order = running_.job.context->keeps_order();
  for (const std::string& path : running_.job.query.libraries) fragment.libraries[path] = library_bytes(path);
  stage.fragment = fragment.save();
  stage.has_secret =
      (fragment.scan && has_secret(fragment.scan->stores)) ||
      (fragment.output && has_secret(fragment.output->stores)) ||
      std::ranges::any_of(running_.job.query.topics, [](const TopicTable& topic) { return topic.table->has_secret(); });
  return stage;
}

Plan StagePlanner::swap_for_exchange(Plan& step, std::int64_t id, std::string origin) {
  step->ResolveOperatorTypes();
  step->EstimateCardinality(*connection_.context);
  Plan old = std::exchange(step, exchange_scan(id, *step, new_table(), std::move(origin)));
  note_renamed(old->GetColumnBindings(), *step);
  return old;
}

StagePlanner::Part StagePlanner::to_driver(Plan& step, Part part, std::string_view reason) {
  if (!part.stage) return part;
  if (!reason.empty() && !is_small(part) && std::ranges::count(driver_reasons_, reason) == 0) {
    driver_reasons_.emplace_back(reason);
  }
  const std::int64_t id = part.stage->id;
  const double rows = part.rows;
  const Stage stage = seal(swap_for_exchange(step, id, fmt::format("from stage {}", id)), std::move(part),
                           {.partitioning = {id}}, "to the driver");
  if (!lines_) {
    // The run ends with the scan that takes it.
    running_.exchanges[id].open = [run = start_gathering(stage, distribution_)]() mutable { return std::move(run); };
  }
  return {.rows = rows};
}

std::optional<std::vector<std::string>> StagePlanner::broadcast(Plan& step, Part& part) {
  part = to_driver(step, std::move(part));
  const std::int64_t id = distribution_.ledger->new_id();
  Plan source = swap_for_exchange(step, id, fmt::format("from broadcast {}", id));
  std::vector<std::string> batches;
  if (lines_) {
    add_section(*lines_, fmt::format("Broadcast {}: from the driver", id), std::move(source));
    return batches;
  }
  Partitioner partitioner(run_plan(connection_, {std::move(source)}), {id});
  for (std::uint64_t bytes = 0; bytes <= distribution_.small_bytes; bytes += batches.back().size()) {
    std::optional<Task::Piece> piece = partitioner.next();
    if (!piece) return batches;
    batches.push_back(std::move(piece->batch));
  }
  running_.exchanges[id].open = spooled(*connection_.context, batches, partitioner);
  running_.job.context->notice(
      "some rows that were to be broadcast take more than dipper.spark.small.bytes, so the query finishes on the "
      "driver; lower dipper.spark.small.rows to have them shuffled");
  part.rows = HUGE_VAL;
  return std::nullopt;
}

StagePlanner::Part StagePlanner::to_cluster(Plan& step, Part part) {
  if (part.stage || !is_small(part)) return part;
  if (std::optional<std::vector<std::string>> batches = broadcast(step, part)) {
    part.stage = {.id = distribution_.ledger->new_id(),
                  .tasks = 1,
                  .splits = {TaskSplit().save()},
                  .broadcast = std::move(*batches)};
  }
  return part;
}

StagePlanner::Part StagePlanner::shuffle(duckdb::vector<Plan>& inputs, std::vector<Part> parts, std::vector<Terms> keys,
                                         bool with_witnesses) {
  constexpr std::size_t kMostTasks = 2000;
  Part met{Stage{.source = Source::Shuffle, .tasks = distribution_.shuffle_tasks}};
  std::size_t senders = 0;
  for (const Part& part : parts) {
    senders += part.stage.value().tasks;
    met.rows += part.rows;
  }
  if (met.stage->tasks == 0) met.stage->tasks = std::max(slots(), std::min(senders / 2, kMostTasks));
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const std::int64_t id = parts[index].stage->id;
    const Partitioning partitioning{.exchange = id,
                                    .buckets = met.stage->tasks,
                                    .keys = keys[index].size(),
                                    .shares_witnesses = with_witnesses && index + 1 == inputs.size(),
                                    .is_digested = true};
    Plan sender = swap_for_exchange(inputs[index], id, fmt::format("from stage {}", id));
    Terms columns = columns_of(*sender);
    std::ranges::move(keys[index], std::back_inserter(columns));
    met.stage->inputs.push_back(seal(project(std::move(sender), std::move(columns), new_table()),
                                     std::move(parts[index]), {.partitioning = partitioning},
                                     "shuffled by " + counted(partitioning.keys, "key")));
  }
  met.stage->id = distribution_.ledger->new_id();
  return met;
}

StagePlanner::Part StagePlanner::bring_together(duckdb::LogicalOperator& step, Part input, Terms keys,
                                                std::string_view without_keys) {
  if (!input.stage) return input;
  if (keys.empty() || is_small(input)) return to_driver(step.children[0], std::move(input), without_keys);
  std::vector<Terms> all;
  all.push_back(std::move(keys));
  return shuffle(step.children, {std::move(input)}, std::move(all), /*with_witnesses=*/false);
}

StagePlanner::Shared StagePlanner::keep(Plan& step, Part part) {
  const std::int64_t id = part.stage.value().id;
  const double rows = part.rows;
  const Stage stage = seal(swap_for_exchange(step, id, fmt::format("from stage {}", id)), std::move(part),
                           {.partitioning = {.exchange = id, .is_digested = true}}, "kept");
  if (!lines_) {
    running_.exchanges[id] = {.is_held = true,
                              .keeper = run_to_end(stage, distribution_, running_.job.context->cancellation())};
  }
  return {Stage{id, Source::Kept, stage.tasks}, rows};
}

StagePlanner::Part StagePlanner::read_kept(Plan& step, const Shared& shared) {
  const Stage& kept = shared.kept.value();
  swap_for_exchange(step, kept.id, fmt::format("from stage {}", kept.id));
  return chained_to(kept, shared.rows);
}

StagePlanner::Part StagePlanner::chained_to(const Stage& kept, double rows) const {
  return {
      .stage =
          Stage{.id = distribution_.ledger->new_id(), .source = Source::Chain, .tasks = kept.tasks, .inputs = {kept}},
      .rows = rows};
}

void StagePlanner::note_renamed(const duckdb::vector<duckdb::ColumnBinding>& from, duckdb::LogicalOperator& to) {
  const duckdb::vector<duckdb::ColumnBinding> columns = to.GetColumnBindings();
  for (std::size_t index = 0; index < from.size(); ++index) renamed_[from[index]] = columns[index];
}

void StagePlanner::rename_columns(duckdb::LogicalOperator& step) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(step, [&](duckdb::unique_ptr<duckdb::Expression>* expression) {
    duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
        *expression, [&](duckdb::BoundColumnRefExpression& column, duckdb::unique_ptr<duckdb::Expression>& /*place*/) {
          while (renamed_.contains(column.binding)) column.binding = renamed_.at(column.binding);
        });
  });
}

}  // namespace dipper::engine::duck

#include "engine/duck/planning.h"

#include <duckdb/main/client_config.hpp>
#include <duckdb/optimizer/cse_optimizer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_empty_result.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "common/finally.h"
#include "engine/duck/barriers.h"
#include "engine/duck/cluster/exchange_scan.h"
#include "engine/duck/cluster/plan_edits.h"
#include "engine/duck/fences.h"
#include "engine/duck/fused_calls.h"
#include "engine/duck/group_dictionary.h"
#include "engine/duck/json_paths.h"
#include "engine/duck/large_expressions.h"
#include "engine/duck/leaves.h"
#include "engine/duck/rewrites/dense_joins.h"
#include "engine/duck/rewrites/dynamic_filters.h"
#include "engine/duck/rewrites/late_columns.h"
#include "engine/duck/rewrites/partial_aggregates.h"
#include "engine/duck/rewrites/ranked_rows.h"
#include "engine/duck/runtime_filters.h"
#include "engine/duck/scans_below.h"
#include "engine/duck/sliding_windows.h"
#include "engine/duck/topic_scan.h"
#include "engine/duck/wide_sums.h"
#include "engine/files/format.h"
#include "engine/files/parquet/survey.h"
#include "engine/files/storage_files.h"
#include "scan/pruning.h"

namespace dipper::engine::duck {
namespace {

template <typename Result>
duckdb::unique_ptr<Result> checked(duckdb::unique_ptr<Result> result) {
  if (result->HasError()) throw to_error(result->GetErrorObject());
  return result;
}

/// DuckDB's search for repeated expressions takes cubic time on a long chain such as `a + a + ...`, so it passes over
/// the operators that hold one.
class RepeatFinder final : public duckdb::CommonSubExpressionOptimizer {
 public:
  using CommonSubExpressionOptimizer::CommonSubExpressionOptimizer;

  void VisitOperator(duckdb::LogicalOperator& step) override {
    constexpr int kMaxHeight = 64;
    bool tall = false;
    EnumerateExpressions(step, [&](auto* expression) { tall = tall || is_taller(**expression, kMaxHeight); });
    tall ? VisitOperatorChildren(step) : CommonSubExpressionOptimizer::VisitOperator(step);
  }

 private:
  static bool is_taller(const duckdb::Expression& expression, int height) {
    bool taller = height == 0;
    duckdb::ExpressionIterator::EnumerateChildren(
        expression, [&](const duckdb::Expression& child) { taller = taller || is_taller(child, height - 1); });
    return taller;
  }
};

bool reads_only_files(const Job& job) {
  return !job.distribution && job.query.topics.empty() && !job.query.files.empty();
}

void begin_plan(duckdb::OptimizerExtensionInput& input, Plan& plan) {
  const Job& job = RunningJob::of(input.context).job;
  const Translation& query = job.query;
  if (!job.distribution) group_once_for_sets(input.optimizer, plan);
  if (reads_only_files(job)) plan_with_footers(input.context, *plan);
  if (!query.topics.empty()) push_json_paths(input.optimizer, plan);
  if (!query.files.empty()) {
    std::vector<std::string_view> scans;
    for (const FileFormat* format : file_formats()) scans.emplace_back(format->traits().scan);
    show_filters_to_scans(input.context, *plan, scans, /*is_last=*/false);
  }
  simplify_large_expressions(input.optimizer, *plan);
  add_fences(*plan);
}

/// A LIMIT over a bare scan, and a search for a topic's first or last records, stop early.
std::uint64_t rows_to_read(duckdb::ClientContext& client, duckdb::LogicalOperator& step, std::uint64_t limit) {
  using duckdb::LogicalOperatorType;
  if (step.type == LogicalOperatorType::LOGICAL_GET) {
    auto& get = step.Cast<duckdb::LogicalGet>();
    const auto* topic = topic_read_by(get);
    if (topic != nullptr && topic->leaders && topic->plan.filter.is_true()) return topic->leaders->limit();
    if (topic != nullptr && topic->plan.table->is_latest_per_key()) limit = UINT64_MAX;
    if (topic != nullptr) return std::min<std::uint64_t>(limit, scan::total_offsets(topic->plan.ranges));
    return std::min<std::uint64_t>(limit, get.EstimateCardinality(client));
  }
  if (step.type == LogicalOperatorType::LOGICAL_LIMIT) {
    const auto& clause = step.Cast<duckdb::LogicalLimit>();
    const auto value = [](const duckdb::BoundLimitNode& node) {
      return node.Type() == duckdb::LimitNodeType::CONSTANT_VALUE ? node.GetConstantValue() : 0;
    };
    limit = value(clause.limit_val) + value(clause.offset_val);
  } else if (step.type != LogicalOperatorType::LOGICAL_PROJECTION) {
    limit = UINT64_MAX;
  }
  std::uint64_t rows = 0;
  for (const auto& child : step.children) rows += rows_to_read(client, *child, limit);
  return rows;
}

/// Whether filters and joins may hold back a few rows until they have more, which changes the rows' order. A large
/// join has none to keep, unless it follows a sort.
bool may_gather_rows(duckdb::ClientContext& client, duckdb::LogicalOperator& plan) {
  using enum duckdb::LogicalOperatorType;
  constexpr std::uint64_t kLeastRows = 250'000;
  const auto sorts = [](duckdb::LogicalOperator& step) {
    return step.type == LOGICAL_ORDER_BY || step.type == LOGICAL_TOP_N;
  };
  const auto follows_sort = [&](duckdb::LogicalOperator& step) {
    return (step.type == LOGICAL_FILTER || step.children.size() > 1) && any_step(step, sorts);
  };
  const auto joins = [](duckdb::LogicalOperator& step) { return step.type == LOGICAL_COMPARISON_JOIN; };
  return any_step(plan, joins) && rows_to_read(client, plan, UINT64_MAX) >= kLeastRows && !any_step(plan, follows_sort);
}

/// The query within a statement that wraps one.
Plan& query_in(Plan& statement) {
  using enum duckdb::LogicalOperatorType;
  const bool wraps = statement->type == LOGICAL_COPY_TO_FILE || statement->type == LOGICAL_CREATE_TABLE;
  return wraps ? statement->children[0] : statement;
}

void finish_plan(duckdb::OptimizerExtensionInput& input, Plan& plan) {
  RunningJob& running = RunningJob::of(input.context);
  const Job& job = running.job;
  const bool is_given = running.given_plan != nullptr;
  if (is_given) {
    query_in(plan) = std::move(running.given_plan);
  } else {
    if (reads_only_files(job)) add_double_bounds(*plan);
    drop_unsound_filters(*plan);
    read_columns_late(input.optimizer, plan);
    remove_fences(*plan);
    // Constants are folded by now.
    show_filters_to_scans(input.context, *plan, {kTopicScan}, /*is_last=*/true);
    fuse_calls(input.optimizer, *plan);
    RepeatFinder(input.optimizer.binder).VisitOperator(*plan);
    find_leaves(*plan);
  }
  if (job.copies_plan && !is_given) plan = plan->Copy(input.context);
  if (running.taken_plan == nullptr) {
    if (is_given || !job.query.topics.empty()) add_runtime_filters(*plan);
    if (!job.query.topics.empty()) add_group_dictionaries(*plan);
    if (reads_only_files(job)) index_dense_keys(*plan);
    keep_first_ranks(input.optimizer, plan);
    remove_barriers(plan);
    fence_large_expressions(*plan);
    slide_windows(input.context, *plan);
    inline_wide_sums(*plan);
  }
  duckdb::ClientConfig::GetConfig(input.context).enable_caching_operators =
      reads_only_files(job) && may_gather_rows(input.context, *plan);
  memory::let_new_fail(false);
  if (job.on_planned) guarded([&] { job.on_planned(rows_to_read(input.context, *plan, UINT64_MAX)); });
  if (running.taken_plan != nullptr) {
    plan->ResolveOperatorTypes();
    auto nothing = duckdb::make_uniq<duckdb::LogicalEmptyResult>(plan->types, plan->GetColumnBindings());
    *running.taken_plan = std::exchange(plan, std::move(nothing));
  }
}

/// Runs a call that plans a query. DuckDB looks for an interrupt only between the steps of its optimiser, so a long
/// step is stopped by a failed allocation, until `finish_plan` ends that.
template <typename Call>
auto cancellable_planning(duckdb::Connection& connection, Call call) {
  const Cancellation& cancellation = RunningJob::of(*connection.context).job.context->cancellation();
  cancellation.check();
  memory::let_new_fail(true);
  const Finally end([] { memory::let_new_fail(false); });
  try {
    return checked(call());
  } catch (const std::exception&) {
    cancellation.check();
    throw;
  }
}

}  // namespace

void register_optimisers(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension::Register(config, {.optimize_function = finish_plan, .pre_optimize_function = begin_plan});
}

Wrapping Wrapping::into_target() { return {"COPY (", fmt::format(") TO '{}' (FORMAT {})", kHandedFile, kFileSink)}; }

Pending start_sql(duckdb::Connection& connection, std::string_view query, const Wrapping& wrapping, bool streams) {
  const std::string sql = fmt::format("{}SELECT * FROM ({}){}", wrapping.before, query, wrapping.after);
  Pending pending = translated(
      [&] { return cancellable_planning(connection, [&] { return connection.PendingQuery(sql, streams); }); });
  // Starting a query forgets an earlier interrupt.
  if (RunningJob::of(*connection.context).job.context->cancellation().requested()) connection.Interrupt();
  return pending;
}

void work_until_ready(duckdb::PendingQueryResult& query) {
  using Clock = std::chrono::steady_clock;
  using Step = duckdb::PendingExecutionResult;
  // Nothing signals a new task. A short query must not wait for a timer, and a long step must not cost a second core.
  constexpr std::chrono::microseconds kSpin{1000};
  constexpr std::chrono::microseconds kNap{50};
  Clock::time_point worked = Clock::now();
  for (Step step{}; !duckdb::PendingQueryResult::IsResultReady(step = query.ExecuteTask());) {
    if (step == Step::RESULT_NOT_READY) {
      worked = Clock::now();
    } else if (step == Step::BLOCKED) {
      query.WaitForTask();
    } else if (Clock::now() - worked > kSpin) {
      std::this_thread::sleep_for(kNap);
    }
  }
  if (query.HasError()) throw to_error(query.GetErrorObject());
}

Outcome run_sql(duckdb::Connection& connection, std::string_view query, const Wrapping& wrapping) {
  const Pending pending = start_sql(connection, query, wrapping, /*streams=*/wrapping.before.empty());
  return translated([&] {
    work_until_ready(*pending);
    return checked(pending->Execute());
  });
}

NamedPlan plan_sql(duckdb::Connection& connection, std::string_view query) {
  NamedPlan taken;
  RunningJob& running = RunningJob::of(*connection.context);
  running.taken_plan = &taken.plan;
  const Finally end([&] {
    running.taken_plan = nullptr;
    running.job.on_planned = nullptr;
  });
  const std::string sql = fmt::format("SELECT * FROM ({})", query);
  taken.names = cancellable_planning(connection, [&] { return connection.Query(sql); })->names;
  return taken;
}

std::string stand_in_for(duckdb::Connection& connection, NamedPlan plan) {
  constexpr std::int64_t kStandIn = 0;
  RunningJob& running = RunningJob::of(*connection.context);
  plan.plan->ResolveOperatorTypes();
  running.exchanges[kStandIn] = {plan.plan->types, std::move(plan.names)};
  running.given_plan = std::move(plan.plan);
  return exchange_sql(kStandIn);
}

Outcome run_plan(duckdb::Connection& connection, NamedPlan plan, const Wrapping& wrapping) {
  return run_sql(connection, stand_in_for(connection, std::move(plan)), wrapping);
}

duckdb::unique_ptr<duckdb::DataChunk> fetch(duckdb::QueryResult& result) {
  auto chunk = translated([&] { return result.Fetch(); });
  if (result.HasError()) throw to_error(result.GetErrorObject());
  return chunk && chunk->size() > 0 ? std::move(chunk) : nullptr;
}

std::uint64_t count_of(const Outcome& result) { return result->Fetch()->GetValue(0, 0).GetValue<std::uint64_t>(); }

}  // namespace dipper::engine::duck

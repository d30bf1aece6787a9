// A Kafka table as a table function.
#include "engine/duck/topic_scan.h"

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <fmt/format.h>

#include <mutex>

#include "engine/duck/bridge.h"
#include "engine/duck/filter_bounds.h"
#include "engine/duck/latest_offsets.h"
#include "engine/scan_plan_text.h"
#include "scan/cursor.h"
#include "scan/pruning.h"

namespace dipper::engine::duck {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::unique_ptr;

struct SharedTopic final : duckdb::GlobalTableFunctionState {
  [[nodiscard]] idx_t MaxThreads() const override { return std::max<idx_t>(splits->width(), 1); }

  scan::Plan plan;
  std::shared_ptr<scan::SplitQueue> splits;
};

/// A cursor that a scan and its wait tasks use one at a time, each on whichever thread is free.
struct SharedCursor final : scan::Cursor {
  using Cursor::Cursor;

  std::mutex turn;
};

struct ThreadTopic final : duckdb::LocalTableFunctionState {
  std::shared_ptr<SharedCursor> cursor;
  /// The table's column for each of the output's. A query that needs none has one that stays unwritten.
  std::vector<std::size_t> columns;
};

/// Runs between the calls of a scan that finds no rows, so that the thread can run other queries.
class Wait final : public duckdb::AsyncTask {
 public:
  explicit Wait(std::shared_ptr<SharedCursor> cursor) : cursor_(std::move(cursor)) {}
  void Execute() override {
    const std::scoped_lock turn(cursor_->turn);
    guarded([&] { cursor_->wait(std::chrono::milliseconds(10)); });
  }

 private:
  std::shared_ptr<SharedCursor> cursor_;
};

unique_ptr<FunctionData> bind_topic(ClientContext& client, duckdb::TableFunctionBindInput& input,
                                    duckdb::vector<duckdb::LogicalType>& types, duckdb::vector<std::string>& names) {
  const Job& job = RunningJob::of(client).job;
  const auto& [table, part, indexes, policy] = job.query.topics.at(input.inputs[0].GetValue<std::uint64_t>());
  types = logical_types(table->columns());
  while (names.size() < types.size()) names.push_back(fmt::format("c{}", names.size()));
  return guarded([&] {
    auto bound = duckdb::make_uniq<BoundTopic>(part ? *part : scan::Plan::whole(table, job.context->snapshot(*table)));
    if (!part) bound->plan.indexes = indexes;
    bound->plan.is_guarded = policy && policy->hides();
    return bound;
  });
}

/// Leaves every filter in place, so that a range may hold more than was asked for.
void push_down(ClientContext& client, duckdb::LogicalGet& get, FunctionData* data,
               duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
  scan::Plan& plan = data->Cast<BoundTopic>().plan;
  guarded([&] { plan.narrow(bounds_of(filters, get, *plan.table), *RunningJob::of(client).job.context); });
}

unique_ptr<duckdb::GlobalTableFunctionState> start_topic(ClientContext& client, duckdb::TableFunctionInitInput& input) {
  const auto& bound = input.bind_data->Cast<BoundTopic>();
  const std::shared_ptr<scan::Context>& context = RunningJob::of(client).job.context;
  auto state = duckdb::make_uniq<SharedTopic>();
  scan::Plan& plan = state->plan = bound.plan;
  guarded([&] {
    for (const auto& wanted : bound.joined) plan.narrow(wanted(), *context);
    if (plan.table->is_latest_per_key()) keep_latest_per_key(plan, client);
  });
  context->counters().offsets_planned += scan::total_offsets(plan.ranges);
  const std::size_t threads = duckdb::TaskScheduler::GetScheduler(client).NumberOfThreads();
  state->splits = bound.leaders ? scan::queue_for_leaders(plan, bound.leaders, context)
                                : scan::queue_in_order(plan, threads, context->keeps_order());
  context->counters().splits_planned += state->splits->size();
  return state;
}

unique_ptr<duckdb::LocalTableFunctionState> start_topic_thread(duckdb::ExecutionContext& execution,
                                                               duckdb::TableFunctionInitInput& input,
                                                               duckdb::GlobalTableFunctionState* shared) {
  auto state = duckdb::make_uniq<ThreadTopic>();
  for (const duckdb::column_t column : input.column_ids) {
    if (!duckdb::IsVirtualColumn(column)) state->columns.push_back(column);
  }
  state->cursor = guarded([&] {
    const auto& scan = shared->Cast<SharedTopic>();
    return std::make_shared<SharedCursor>(scan.plan, state->columns, scan.splits,
                                          RunningJob::of(execution.client).job.context);
  });
  return state;
}

void fill_topic(ClientContext& /*client*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& state = input.local_state->Cast<ThreadTopic>();
  const std::vector<Field>& columns = input.bind_data->Cast<BoundTopic>().plan.table->columns();
  std::vector<formats::ColumnWriter> writers;
  // The unwritten column comes first, if it is there.
  auto vector = output.data.end() - std::ssize(state.columns);
  for (const std::size_t column : state.columns) writers.push_back(writer_of(*vector++, columns[column].type));
  const std::scoped_lock turn(state.cursor->turn);
  output.SetCardinality(guarded([&] { return state.cursor->fill(writers); }));
  if (output.size() > 0 || state.cursor->finished()) return;
  duckdb::vector<unique_ptr<duckdb::AsyncTask>> tasks;
  tasks.push_back(duckdb::make_uniq<Wait>(state.cursor));
  input.async_result = duckdb::AsyncResult(std::move(tasks));
}

duckdb::InsertionOrderPreservingMap<std::string> describe(duckdb::TableFunctionToStringInput& input) {
  const auto& bound = input.bind_data->Cast<BoundTopic>();
  std::string reads = describe_plan(bound.plan);
  if (!bound.joined.empty()) reads += "\nonly what the other side of a join can match, if that is small";
  if (bound.leaders) {
    reads += fmt::format("\nfrom the {}, until the first {} rows are known",
                         bound.leaders->descending() ? "end" : "start", bound.leaders->limit());
  }
  duckdb::InsertionOrderPreservingMap<std::string> details;
  details["Topic"] = bound.plan.table->topic();
  details["Reads"] = reads;
  return details;
}

}  // namespace

void register_topic_scan(duckdb::ExtensionLoader& loader) {
  duckdb::TableFunction function(kTopicScan, {duckdb::LogicalType::BIGINT}, fill_topic, bind_topic, start_topic,
                                 start_topic_thread);
  function.projection_pushdown = true;
  function.pushdown_complex_filter = push_down;
  function.to_string = describe;
  function.cardinality = [](ClientContext& /*client*/, const FunctionData* data) {
    const auto offsets = static_cast<idx_t>(scan::total_offsets(data->Cast<BoundTopic>().plan.ranges));
    return duckdb::make_uniq<duckdb::NodeStatistics>(offsets, offsets);
  };
  function.get_virtual_columns = empty_column;
  function.serialize = [](duckdb::Serializer& out, duckdb::optional_ptr<FunctionData> data,
                          const duckdb::TableFunction& /*function*/) {
    out.WriteProperty(100, "plan", save_plan(data->Cast<BoundTopic>().plan));
  };
  function.deserialize = [](duckdb::Deserializer& in, duckdb::TableFunction& /*function*/) -> unique_ptr<FunctionData> {
    return guarded([&] {
      return duckdb::make_uniq<BoundTopic>(
          load_plan(in.ReadProperty<std::string>(100, "plan"),
                    RunningJob::of(in.Get<ClientContext&>()).job.context->cancellation()));
    });
  };
  loader.RegisterFunction(std::move(function));
}

}  // namespace dipper::engine::duck

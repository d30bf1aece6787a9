#include "session/spread.h"

#include "engine/translation.h"
#include "session/statements/statements.h"
#include "spark/cluster.h"

namespace dipper::session {
namespace {

/// Stands for a cluster that another engine schedules.
class Elsewhere final : public engine::Cluster {
 public:
  explicit Elsewhere(std::size_t slots) : slots_(slots) {}

  std::size_t slots() override { return slots_; }
  std::unique_ptr<engine::ClusterRun> start(const engine::Stage& /*stage*/, Output /*output*/) override {
    throw engine::cannot_divide();
  }

 private:
  std::size_t slots_;
};

}  // namespace

engine::Distribution distribution_over(std::shared_ptr<engine::Cluster> cluster, State& state) {
  const Settings& settings = state.settings;
  const Properties spark = settings.for_spark();
  const auto size = [&](const char* key) { return static_cast<std::size_t>(settings.number(key)); };
  return {.cluster = std::move(cluster),
          .ledger = state.tasks,
          .split_offsets = settings.number("dipper.spark.split.offsets"),
          .split_bytes = size("dipper.spark.split.bytes"),
          .shuffle_tasks = size("dipper.spark.shuffle.tasks"),
          .small_rows = size("dipper.spark.small.rows"),
          .small_bytes = size("dipper.spark.small.bytes"),
          .task_threads = static_cast<std::size_t>(integer_property(spark, "spark.task.cpus", 1, 1)),
          .task_memory_bytes = size("dipper.spark.task.memory.mb") << 20};
}

std::shared_ptr<engine::Cluster> spark_for(State& state) {
  const Properties settings = state.settings.for_spark();
  const spark::Launch launch{
      .python = find_property(settings, "spark.pyspark.driver.python").value_or(state.service.python()),
      .log = state.service.home() / "spark.log",
      .settings = settings,
      .patience = std::chrono::milliseconds(state.settings.number("dipper.spark.timeout.ms"))};
  // Whoever can open Spark's pages could read there what another user asks for.
  const std::string description = state.access.is_checked() ? state.job_id : state.statement;
  return spark::cluster_for(state.service.applications().get(launch), state.job_id, description, state.cancellation);
}

Result divide_statement(State& state, const hiveql::Statement& statement, std::size_t slots) {
  const auto* query = std::get_if<hiveql::Query>(&statement);
  if (query == nullptr) throw engine::cannot_divide();
  state.begin_statement();
  engine::Job job = state.local_job(engine::translate(*query, state, state.dialect));
  job.distribution = distribution_over(std::make_shared<Elsewhere>(slots), state);
  engine::Stage stage = state.connection->divide(std::move(job));

  std::vector<std::vector<Value>> rows;
  const auto add = [&](const char* kind, std::string& bytes) {
    rows.push_back({Value::of_text(kind), Value::of_text(std::move(bytes))});
  };
  add(stage.has_secret ? "secret fragment" : "fragment", stage.fragment);
  for (std::string& batch : stage.broadcast) add("batch", batch);
  for (std::string& split : stage.splits) add("split", split);
  return values_result({{"kind", Kind::String}, {"bytes", Kind::Binary}}, std::move(rows));
}

}  // namespace dipper::session

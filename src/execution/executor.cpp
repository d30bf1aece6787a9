#include "execution/executor.h"

#include "settings/queries.h"
#include "spark/cluster.h"

namespace dipper::execution {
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

Executor::Executor(Context& context, Counters& counters, Hooks hooks)
    : context_(context),
      counters_(counters),
      hooks_(std::move(hooks)),
      connection_(context.instance.database().connect()) {}

engine::Job Executor::job(engine::Translation query) {
  engine::Job made = local_job(std::move(query));
  if (!context_.settings.uses_spark()) return made;
  if (!spark_) spark_ = start_spark();
  made.distribution = distribution_over(spark_);
  return made;
}

engine::Job Executor::local_job(engine::Translation query) {
  hooks_.before_query();
  const auto on_planned = [this](std::uint64_t rows) {
    hooks_.after_planning();
    if (context_.acquire_slot) context_.acquire_slot(rows);
  };
  return {std::move(query), counters_.topics(), context_.settings.get(settings::kCopyPlan), on_planned};
}

std::vector<std::vector<Value>> Executor::values_of(engine::Job query) {
  std::vector<std::vector<Value>> values;
  const std::unique_ptr<engine::RowStream> stream = connection_->run(std::move(query));
  while (const std::optional<formats::RowsView> rows = stream->next()) {
    for (std::size_t row = 0; row < rows->size; ++row) {
      values.emplace_back();
      for (const formats::ColumnReader& column : rows->columns) values.back().push_back(column.value(row));
    }
  }
  return values;
}

engine::Stage Executor::divide(engine::Translation query, std::size_t slots) {
  engine::Job made = local_job(std::move(query));
  made.distribution = distribution_over(std::make_shared<Elsewhere>(slots));
  return connection_->divide(std::move(made));
}

engine::Distribution Executor::distribution_over(std::shared_ptr<engine::Cluster> cluster) const {
  const Settings& settings = context_.settings;
  const Properties spark = settings.for_spark();
  const auto size = [&](const settings::Number& setting) { return static_cast<std::size_t>(settings.get(setting)); };
  return {.cluster = std::move(cluster),
          .ledger = counters_.tasks(),
          .split_offsets = settings.get(settings::kSparkSplitOffsets),
          .split_bytes = size(settings::kSparkSplitBytes),
          .shuffle_tasks = size(settings::kSparkShuffleTasks),
          .small_rows = size(settings::kSparkSmallRows),
          .small_bytes = size(settings::kSparkSmallBytes),
          .task_threads = static_cast<std::size_t>(integer_property(spark, "spark.task.cpus", 1, 1)),
          .task_memory_bytes = size(settings::kSparkTaskMemoryMb) << 20};
}

std::shared_ptr<engine::Cluster> Executor::start_spark() {
  const Properties settings = context_.settings.for_spark();
  const spark::Launch launch{
      .python = find_property(settings, "spark.pyspark.driver.python").value_or(context_.instance.python()),
      .log = context_.instance.home() / "spark.log",
      .settings = settings,
      .patience = std::chrono::milliseconds(context_.settings.get(settings::kSparkTimeoutMs))};
  const std::string description = hooks_.hides_statement() ? context_.job_id : context_.statement;
  return spark::cluster_for(context_.instance.applications().get(launch), context_.job_id, description,
                            context_.cancellation);
}

}  // namespace dipper::execution

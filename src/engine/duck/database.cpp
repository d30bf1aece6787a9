#include <duckdb/common/virtual_file_system.hpp>
#include <duckdb/main/client_config.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/extension_helper.hpp>
#include <duckdb/optimizer/cse_optimizer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <duckdb/storage/temporary_memory_manager.hpp>
#include <fmt/format.h>

#include <future>
#include <mutex>

#include "engine/duck/barriers.h"
#include "engine/duck/bridge.h"
#include "engine/duck/scans_below.h"
#include "engine/duck/storage_files.h"
#include "engine/duck/taps.h"
#include "engine/duck/topic_scan.h"
#include "engine/explain.h"
#include "scan/pruning.h"

namespace dipper::engine::duck {
namespace {

/// Runs a step that calls DuckDB, and turns its exceptions into Error.
template <typename Step>
auto translated(Step step) {
  try {
    return step();
  } catch (const duckdb::Exception& failure) {
    throw to_error(duckdb::ErrorData(failure));
  }
}

template <typename Result>
duckdb::unique_ptr<Result> checked(duckdb::unique_ptr<Result> result) {
  if (result->HasError()) throw to_error(result->GetErrorObject());
  return result;
}

class Stream final : public RowStream {
 public:
  Stream(duckdb::Connection& connection, duckdb::unique_ptr<duckdb::QueryResult> result, std::vector<Field> columns)
      : connection_(connection), result_(std::move(result)), columns_(std::move(columns)) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// DuckDB ends a half-read query only when the connection starts another.
  ~Stream() override {  // NOLINT(bugprone-exception-escape): the running job is there, since this query made it.
    if (finished_) return;
    RunningJob::of(*connection_.context).job.on_planned = nullptr;
    connection_.Interrupt();
    connection_.Query("SELECT 1");
  }

  std::optional<formats::RowsView> next() override {
    chunk_ = translated([&] { return result_->Fetch(); });
    if (result_->HasError()) throw to_error(result_->GetErrorObject());
    finished_ = !chunk_ || chunk_->size() == 0;
    if (finished_) return std::nullopt;
    readers_.clear();
    for (const Field& column : columns_) {
      readers_.push_back(reader_of(chunk_->data[readers_.size()], column.type, chunk_->size()));
    }
    return formats::RowsView{readers_, chunk_->size()};
  }

 private:
  duckdb::Connection& connection_;
  duckdb::unique_ptr<duckdb::QueryResult> result_;
  std::vector<Field> columns_;
  duckdb::unique_ptr<duckdb::DataChunk> chunk_;
  std::vector<formats::ColumnReader> readers_;
  bool finished_ = false;
};

/// DuckDB takes as long to start as a first look at a topic, so the two overlap.
using Opening = std::shared_future<std::shared_ptr<duckdb::DuckDB>>;

class DuckConnection final : public Connection {
 public:
  explicit DuckConnection(Opening database) : database_(std::move(database)) {}

  std::unique_ptr<RowStream> run(Job job) override {
    std::vector<Field> columns = job.query.columns;
    auto result = execute("", std::move(job));
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (result->types.at(index) == logical_type(columns[index].type)) continue;
      throw Error(ErrorCode::Internal,
                  fmt::format("the engine gave column {} another type than {}", index + 1, columns[index].type.name()),
                  Hint{"please report it, with the statement"});
    }
    return std::make_unique<Stream>(connection(), std::move(result), std::move(columns));
  }

  std::vector<std::string> explain(Job job) override {
    job.on_planned = nullptr;
    return plan_lines(
        duckdb::StringValue::Get(execute("EXPLAIN (FORMAT JSON) ", std::move(job))->Fetch()->GetValue(1, 0)));
  }

  std::uint64_t write(Job job, const FileTarget& target) override {
    RunningJob::of(*connection().context).target = &target;
    job.copies_plan = false;
    return count_of(execute("COPY (", std::move(job), fmt::format(") TO '{}' (FORMAT {})", kHandedFile, kFileSink)));
  }

  std::uint64_t hold(std::int64_t id, Job job) override {
    held_.push_back(held_rows_name(id));
    return count_of(execute(fmt::format("CREATE OR REPLACE TEMPORARY TABLE {} AS ", held_.back()), std::move(job)));
  }

  void finish_statement() override {
    if (!connection_) return;
    RunningJob::of(*connection().context).job = {};
    pages_.reset();
    for (const std::string& name : std::exchange(held_, {})) connection().Query("DROP TABLE IF EXISTS " + name);
  }

  void interrupt() override {
    const std::scoped_lock lock(mutex_);
    if (connection_) connection_->Interrupt();
  }

 private:
  duckdb::Connection& connection() {
    if (connection_) return *connection_;
    auto made = translated([&] { return std::make_unique<duckdb::Connection>(*database_.get()); });
    // A filter would hold a few rows back while later ones pass, and so lose a partition's order.
    duckdb::ClientConfig::GetConfig(*made->context).enable_caching_operators = false;
    const std::scoped_lock lock(mutex_);
    return *(connection_ = std::move(made));
  }

  static std::uint64_t count_of(duckdb::unique_ptr<duckdb::QueryResult> result) {
    return result->Fetch()->GetValue(0, 0).GetValue<std::uint64_t>();
  }

  /// Without a prefix, the result is a stream.
  duckdb::unique_ptr<duckdb::QueryResult> execute(std::string_view prefix, Job job, std::string_view suffix = {}) {
    for (const TopicTable& topic : job.query.topics) {
      if (!topic.part) job.context->snapshot(*topic.table);
    }
    RunningJob& running = RunningJob::of(*connection().context);
    const std::string sql = fmt::format("{}SELECT * FROM ({}){}", prefix, std::exchange(job.query.sql, {}), suffix);
    running.job = std::move(job);
    reserve_pages(!running.job.query.files.empty());
    return translated([&] {
      auto pending = checked(connection().PendingQuery(sql, prefix.empty()));
      // Starting a query forgets an earlier interrupt.
      if (running.job.context->cancellation().requested()) connection().Interrupt();
      return checked(pending->Execute());
    });
  }

  /// A sort or a join takes nearly all memory that is not reserved, and DuckDB's Parquet reader reserves none.
  void reserve_pages(bool reads_files) {
    constexpr idx_t kThreadBytes = idx_t{64} << 20;
    pages_.reset();
    if (!reads_files) return;
    duckdb::ClientContext& client = *connection().context;
    const idx_t bytes = std::min(kThreadBytes * duckdb::TaskScheduler::GetScheduler(client).NumberOfThreads(),
                                 duckdb::BufferManager::GetBufferManager(client).GetMaxMemory() / 2);
    pages_ = duckdb::TemporaryMemoryManager::Get(client).Register(client);
    pages_->SetMinimumReservation(bytes);
    pages_->SetRemainingSizeAndUpdateReservation(client, bytes);
  }

  Opening database_;
  /// Guards the making of the connection against `interrupt`.
  std::mutex mutex_;
  std::unique_ptr<duckdb::Connection> connection_;
  duckdb::unique_ptr<duckdb::TemporaryMemoryState> pages_;
  std::vector<std::string> held_;
};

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

void begin_plan(duckdb::OptimizerExtensionInput& input, duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
  if (RunningJob::of(input.context).job.query.files.empty()) return;
  show_filters_to_scans(input.context, *plan, {kParquetScan, kTextScan}, /*is_last=*/false);
}

/// A LIMIT over a bare scan, and a search for a topic's first or last records, stop early.
std::uint64_t rows_to_read(duckdb::ClientContext& client, duckdb::LogicalOperator& step, std::uint64_t limit) {
  using duckdb::LogicalOperatorType;
  if (step.type == LogicalOperatorType::LOGICAL_GET) {
    auto& get = step.Cast<duckdb::LogicalGet>();
    const auto* topic = dynamic_cast<const BoundTopic*>(get.bind_data.get());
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

void finish_plan(duckdb::OptimizerExtensionInput& input, duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
  const Job& job = RunningJob::of(input.context).job;
  // Constants are folded by now.
  show_filters_to_scans(input.context, *plan, {kTopicScan}, /*is_last=*/true);
  RepeatFinder(input.optimizer.binder).VisitOperator(*plan);
  if (job.copies_plan) plan = plan->Copy(input.context);
  if (!job.query.topics.empty()) add_taps(*plan);
  remove_barriers(plan);
  if (job.on_planned) guarded([&] { job.on_planned(rows_to_read(input.context, *plan, UINT64_MAX)); });
}

std::shared_ptr<duckdb::DuckDB> start(const Database::Options& options) {
  duckdb::DBConfig config;
  if (options.threads > 0) config.options.maximum_threads = options.threads;
  // The rest is for the program, and for what DuckDB does not count.
  if (options.memory_bytes > 0) config.options.maximum_memory = options.memory_bytes / 5 * 4;
  config.options.temporary_directory = options.spill_folder.string();
  config.options.allowed_directories = {(options.spill_folder / "").string(), kHandedFolder};
  config.options.disabled_optimizers = {duckdb::OptimizerType::COMMON_SUBEXPRESSIONS};
  for (const char* option : {"autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access",
                             "enable_external_file_cache", "preserve_insertion_order", "ieee_floating_point_ops"}) {
    config.SetOptionByName(option, duckdb::Value::BOOLEAN(false));
  }
  // The translator has its own limit, and one of its levels can be several of DuckDB's.
  config.SetOptionByName("max_expression_depth", duckdb::Value::UBIGINT(20'000));
  config.SetOptionByName("lock_configuration", duckdb::Value::BOOLEAN(true));
  duckdb::OptimizerExtension::Register(config, {.optimize_function = finish_plan, .pre_optimize_function = begin_plan});
  config.file_system = duckdb::make_uniq<duckdb::VirtualFileSystem>();
  config.file_system->RegisterSubSystem(handed_files());
  config.options.load_extensions = false;  // The others are not used, and would slow every start.
  auto database = std::make_shared<duckdb::DuckDB>(nullptr, &config);
  for (const char* extension : {"core_functions", "parquet"}) {
    duckdb::ExtensionHelper::LoadExtension(*database, extension);
  }

  duckdb::ExtensionLoader loader(*database->instance, "dipper");
  register_functions(loader);
  register_topic_scan(loader);
  register_record_columns(loader);
  register_parquet_scan(loader);
  register_text_scan(loader);
  register_file_sink(loader);
  return database;
}

class DuckDatabase final : public Database {
 public:
  explicit DuckDatabase(const Options& options) : database_(std::async(std::launch::async, start, options)) {}

  [[nodiscard]] std::size_t threads() const override {
    return translated([&] { return database_.get()->NumberOfThreads(); });
  }
  std::unique_ptr<Connection> connect() override { return std::make_unique<DuckConnection>(database_); }

 private:
  Opening database_;
};

}  // namespace
}  // namespace dipper::engine::duck

namespace dipper::engine {

std::unique_ptr<Database> Database::open(const Options& options) {
  return std::make_unique<duck::DuckDatabase>(options);
}

}  // namespace dipper::engine

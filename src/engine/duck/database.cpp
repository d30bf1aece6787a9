#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <duckdb/storage/temporary_memory_manager.hpp>
#include <fmt/format.h>
#include <malloc.h>

#include <future>
#include <mutex>

#include "engine/duck/cluster/stage_planner.h"
#include "engine/duck/instance.h"
#include "engine/duck/look_up/cache.h"
#include "engine/duck/memory.h"
#include "engine/duck/planning.h"
#include "engine/duck/result_stream.h"
#include "engine/explain.h"
#include "engine/files/format.h"

namespace dipper::engine::duck {
namespace {

/// DuckDB takes as long to start as a first look at a topic, so the two overlap.
using Opening = std::shared_future<std::shared_ptr<duckdb::DuckDB>>;

class DuckConnection final : public Connection {
 public:
  DuckConnection(Opening database, LookUpCache& look_ups) : database_(std::move(database)), look_ups_(look_ups) {}

  std::unique_ptr<RowStream> run(Job job) override {
    const auto client = [&]() -> duckdb::ClientContext& { return *connection().context; };
    if (std::unique_ptr<RowStream> rows = look_ups_.run(job, client)) return rows;
    const Job& running = begin(std::move(job));
    const std::string sql =
        running.distribution ? stand_in_for(connection(), StagePlanner(connection()).for_driver()) : running.query.sql;
    return stream_of(connection(), [&] { return start_sql(connection(), sql); }, running.query.columns);
  }

  std::vector<std::string> explain(Job job) override {
    job.on_planned = nullptr;
    const Job& running = begin(std::move(job));
    if (running.distribution) return StagePlanner(connection()).explain();
    const Outcome plan = run_sql(connection(), running.query.sql, {"EXPLAIN (FORMAT JSON) "});
    return plan_lines(duckdb::StringValue::Get(plan->Fetch()->GetValue(1, 0)));
  }

  std::uint64_t write(Job job, const FileTarget& target) override {
    RunningJob::of(*connection().context).target = &target;
    job.copies_plan = false;
    const Job& running = begin(std::move(job));
    return running.distribution ? StagePlanner(connection()).write(target)
                                : count_of(run_sql(connection(), running.query.sql, Wrapping::into_target()));
  }

  std::uint64_t hold(std::int64_t id, Job job) override {
    const std::string name = held_rows_name(id);
    const Job& running = begin(std::move(job));
    if (running.distribution) {
      const StagePlanner::Held held = StagePlanner(connection()).hold();
      run_sql(connection(), held.query, {fmt::format("CREATE OR REPLACE TEMPORARY VIEW {} AS ", name)});
      held_.push_back("VIEW IF EXISTS " + name);
      return held.rows;
    }
    held_.push_back("TABLE IF EXISTS " + name);
    const Wrapping table{fmt::format("CREATE OR REPLACE TEMPORARY TABLE {} AS ", name)};
    return count_of(run_sql(connection(), running.query.sql, table));
  }

  Stage divide(Job job) override {
    begin(std::move(job));
    return StagePlanner(connection()).divide();
  }

  Type stored_type(const FileFormat& format, std::unique_ptr<storage::Reader> file,
                   const std::string& column) override {
    return translated([&] { return format.stored_type(*connection().context, std::move(file), column); });
  }

  std::vector<Field> columns_in(const FileFormat& format, std::unique_ptr<storage::Reader> file,
                                const std::string& path) override {
    return translated([&] { return format.columns_in(*connection().context, std::move(file), path); });
  }

  void finish_statement() override {
    if (!connection_) return;
    RunningJob& running = RunningJob::of(*connection().context);
    running.job = {};
    running.given_plan = nullptr;
    pages_.reset();
    for (const std::string& object : std::exchange(held_, {})) connection().Query("DROP " + object);
    running.exchanges.clear();
  }

  void interrupt() override {
    const std::scoped_lock lock(mutex_);
    if (connection_) connection_->Interrupt();
  }

 private:
  duckdb::Connection& connection() {
    if (connection_) return *connection_;
    auto made = translated([&] { return connect_to(*database_.get()); });
    const std::scoped_lock lock(mutex_);
    return *(connection_ = std::move(made));
  }

  const Job& begin(Job job) {
    for (const TopicTable& topic : job.query.topics) {
      if (!topic.part) job.context->snapshot(*topic.table);
    }
    reserve_pages(!job.query.files.empty() && !job.distribution);
    RunningJob& running = RunningJob::of(*connection().context);
    running.end_query();
    running.account = memory::Account::current();
    return running.job = std::move(job);
  }

  /// A sort or a join takes nearly all memory that is not reserved, and DuckDB's file readers reserve none.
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
  LookUpCache& look_ups_;
  /// Guards the making of the connection against `interrupt`.
  std::mutex mutex_;
  std::unique_ptr<duckdb::Connection> connection_;
  duckdb::unique_ptr<duckdb::TemporaryMemoryState> pages_;
  /// What to drop when the statement ends.
  std::vector<std::string> held_;
};

class DuckDatabase final : public Database {
 public:
  explicit DuckDatabase(const Options& options)
      : memory_bytes_(limit_or_default(options.memory_bytes)),
        database_(std::async(std::launch::async, start_instance, options)) {}

  [[nodiscard]] std::size_t threads() const override {
    return translated([&] { return database_.get()->NumberOfThreads(); });
  }
  std::unique_ptr<Connection> connect() override { return std::make_unique<DuckConnection>(database_, look_ups_); }

  [[nodiscard]] std::uint64_t memory_limit() const override {
    constexpr std::uint64_t kProgramBytes = std::uint64_t{128} << 20;
    return std::max(memory_bytes_, pool_share(memory_bytes_) + kProgramBytes);
  }

  void return_free_memory() override {
    duckdb::Allocator::FlushAll();
    malloc_trim(0);
  }

  void spill(std::uint64_t bytes) override {
    translated([&] { spill_blocks(*database_.get()->instance, bytes); });
  }

 private:
  std::uint64_t memory_bytes_;
  Opening database_;
  LookUpCache look_ups_;
};

}  // namespace
}  // namespace dipper::engine::duck

namespace dipper::engine {

Error cannot_divide() {
  return {ErrorCode::Unsupported, "these rows cannot be read in parts that each stand alone",
          Hint{"read a topic or a table, or a view that only filters one, and leave joins and groups to Spark"}};
}

std::unique_ptr<Database> Database::open(const Options& options) {
  if (options.charges_accounts) duck::charge_default_allocator();
  return std::make_unique<duck::DuckDatabase>(options);
}

}  // namespace dipper::engine

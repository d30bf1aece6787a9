// A worker's side of a stage.
#include "engine/tasks/task.h"

#include <duckdb/common/serializer/binary_deserializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>
#include <fmt/format.h>

#include <mutex>
#include <set>

#include "common/random_id.h"
#include "engine/duck/cluster/batches.h"
#include "engine/duck/cluster/plan_edits.h"
#include "engine/duck/instance.h"
#include "engine/duck/result_stream.h"
#include "engine/files/format.h"
#include "engine/tasks/task_ledger.h"
#include "iceberg/data_files.h"
#include "iceberg/worker_scan.h"
#include "storage/path.h"

namespace dipper::engine::duck {
namespace {

/// What a process keeps from task to task.
struct Warm {
  static Warm& get() {
    static Warm& warm = *new Warm;  // A worker is ended at any moment, so nothing is gained by closing these.
    return warm;
  }

  std::shared_ptr<duckdb::DuckDB> instance_for(const Fragment& fragment, const std::filesystem::path& scratch) {
    const std::scoped_lock lock(mutex);
    const std::pair wanted(fragment.threads, fragment.memory_bytes);
    if (std::exchange(limits, wanted) != wanted || !instance) {
      instance = start_instance({fragment.threads, fragment.memory_bytes, scratch / ("spill-" + random_id())});
    }
    return instance;
  }

  kafka::ClusterPool clusters;
  std::mutex mutex;
  std::pair<std::size_t, std::uint64_t> limits;
  std::shared_ptr<duckdb::DuckDB> instance;
};

class DuckTask final : public Task {
 public:
  DuckTask(std::string fragment, std::string split, std::filesystem::path scratch)
      : fragment_bytes_(std::move(fragment)), split_bytes_(std::move(split)), scratch_(std::move(scratch)) {}

  void add(std::string_view batch) override {
    std::shared_ptr<Spool>& spool = inputs_[exchange_of(batch)];
    if (!spool) spool = std::make_shared<Spool>(scratch_);
    spool->add(batch);
  }

  std::optional<Piece> next_piece() override {
    return translated([&]() -> std::optional<Piece> {
      if (fragment().output) {
        write_files(*fragment().output);
        return std::nullopt;
      }
      if (!partitioner_) partitioner_.emplace(start({}), fragment().partitioning);
      std::optional<Piece> piece = partitioner_->next();
      report_.rows = partitioner_->rows();
      report_.digest = partitioner_->digest();
      return piece;
    });
  }

  const std::vector<Field>& columns() override { return fragment().columns; }

  RowStream& rows() override {
    if (rows_) return *rows_;
    const std::string sql = translated([&] { return prepare(); });
    return *(rows_ = stream_of(*connection_, [&] { return start_sql(*connection_, sql); }, columns()));
  }

  std::string report(const std::optional<Error>& failure) override {
    const std::scoped_lock lock(mutex_);
    report_.count(scans_->counters(), *file_counters_);
    if (!has_too_many_partitions_) report_.error = failure;
    return report_.save();
  }

 private:
  const Fragment& fragment() {
    if (!fragment_) fragment_ = Fragment::load(fragment_bytes_);
    return *fragment_;
  }

  NoticeSink notice() {
    return [this](const std::string& text) {
      const std::scoped_lock lock(mutex_);
      report_.notices.push_back(text);
    };
  }

  Outcome start(const Wrapping& wrapping, const FileTarget* target = nullptr) {
    const std::string sql = prepare(target);
    return run_sql(*connection_, sql, wrapping);
  }

  std::shared_ptr<const lake::Table> table_of(const Fragment::FileScan& scan, const TaskSplit& split) {
    if (split.iceberg_files.empty()) {
      return lake::Table::on_worker(layout_of(scan.table), split.files, scan.is_exact, *scanned_, file_counters_,
                                    notice());
    }
    const auto files = iceberg::load_on_worker(split.iceberg_files, *scanned_, cancellation_);
    return lake::Table(layout_of(scan.table), files, file_counters_, notice(), /*is_private=*/false)
        .only(files->files(), scan.is_exact);
  }

  /// Connects, and returns the query that runs the task's plan.
  std::string prepare(const FileTarget* target = nullptr) {
    const Fragment& work = fragment();
    const TaskSplit split = split_bytes_.empty() ? TaskSplit() : TaskSplit::load(split_bytes_);
    for (const auto& [path, bytes] : work.libraries) provide_library(path, bytes);
    instance_ = Warm::get().instance_for(work, scratch_);
    connection_ = connect_to(*instance_);

    RunningJob& running = RunningJob::of(*connection_->context);
    running.target = target;
    running.job.context = scans_;
    if (work.keeps_order) scans_->keep_order();
    if (work.scan) {
      scanned_ = storage::open_storage(work.scan->stores, cancellation_);
      running.job.query.files.resize(work.scan->index);
      running.job.query.files.push_back(table_of(*work.scan, split));
    }
    for (const auto& [id, spool] : inputs_) running.exchanges[id].open = [spool] { return spool->read(); };

    Plan plan;
    connection_->context->RunFunctionInTransaction([&] {
      duckdb::MemoryStream in(duckdb::data_ptr_cast(fragment_->plan.data()), work.plan.size());
      duckdb::bound_parameter_map_t no_parameters;
      plan = duckdb::BinaryDeserializer::Deserialize<duckdb::LogicalOperator>(in, *connection_->context, no_parameters);
    });
    set_ranges(*plan, split.ranges);
    return stand_in_for(*connection_, {std::move(plan)});
  }

  /// A task that outlives its statement must not make the folder again.
  static void require_folder(storage::Storage& storage, const std::string& folder) {
    if (storage.find(folder)) return;
    throw Error(ErrorCode::Storage, fmt::format("a worker does not see the folder {}", folder),
                Hint{"tables' files must lie at the same path on every machine"});
  }

  void write_iceberg_files(const Fragment::FileOutput& output, const lake::Layout& layout, storage::Storage& storage) {
    iceberg::DataFiles files(
        storage, std::make_shared<const iceberg::TableMetadata>(iceberg::parse_metadata(output.iceberg, output.folder)),
        output.folder);
    const auto admit = [&](const std::string& partition) {
      files.admit(partition);
      require_folder(storage, output.folder);
    };
    const FileTarget target{.layout = layout, .admit = admit, .iceberg = &files};
    report_.rows = count_of(start(Wrapping::into_target(), &target));
    if (std::string manifest = files.report(); !manifest.empty()) report_.files.push_back({"", std::move(manifest)});
  }

  /// Each attempt's files have names of their own, and the driver adopts those of one.
  void write_files(const Fragment::FileOutput& output) {
    const std::shared_ptr<const lake::Layout> owner = layout_of(output.table);
    const lake::Layout& layout = *owner;
    const std::unique_ptr<storage::Storage> storage = storage::open_storage(output.stores, cancellation_);
    if (!output.iceberg.empty()) return write_iceberg_files(output, layout, *storage);
    const std::string attempt = random_id();
    std::set<std::string> partitions;
    const auto admit = [&](const std::string& partition) {
      const std::scoped_lock lock(mutex_);
      partitions.insert(partition);
      if (partitions.size() <= output.most_partitions) return;
      // The driver words the refusal when it is shown them.
      has_too_many_partitions_ = true;
      for (const std::string& each : partitions) report_.files.push_back({each});
      throw Error(ErrorCode::LimitExceeded, "too many partitions");
    };
    const auto create = [&](const std::string& partition) {
      require_folder(*storage, output.folder);
      const std::scoped_lock lock(mutex_);
      const std::string path = storage::child(output.folder, fmt::format("task-{}-{}", attempt, report_.files.size()));
      report_.files.push_back({partition, path});
      return storage->create(path);
    };
    const FileTarget target{layout, admit, create};
    report_.rows = count_of(start(Wrapping::into_target(), &target));
  }

  std::string fragment_bytes_;
  std::string split_bytes_;
  std::filesystem::path scratch_;
  std::optional<Fragment> fragment_;
  std::map<std::int64_t, std::shared_ptr<Spool>> inputs_;

  /// Guards the report against the query's threads.
  std::mutex mutex_;
  TaskReport report_;
  bool has_too_many_partitions_ = false;
  Cancellation cancellation_;
  std::shared_ptr<scan::Context> scans_ =
      std::make_shared<scan::Context>(Warm::get().clusters, cancellation_, notice());
  std::shared_ptr<lake::Counters> file_counters_ = std::make_shared<lake::Counters>();
  std::unique_ptr<storage::Storage> scanned_;

  std::shared_ptr<duckdb::DuckDB> instance_;
  std::unique_ptr<duckdb::Connection> connection_;
  std::optional<Partitioner> partitioner_;
  std::unique_ptr<RowStream> rows_;
};

}  // namespace
}  // namespace dipper::engine::duck

namespace dipper::engine {

std::unique_ptr<Task> Task::make(std::string fragment, std::string split, const std::filesystem::path& scratch) {
  return std::make_unique<duck::DuckTask>(std::move(fragment), std::move(split), scratch);
}

}  // namespace dipper::engine

// Writes a query's rows to the files of any number of partitions, in bounded memory.
#include <duckdb/function/copy_function.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "common/os/parallel.h"
#include "engine/duck/bridge.h"
#include "engine/files/partition_writer.h"

namespace dipper::engine::duck {
namespace {

using duckdb::ClientContext;
using duckdb::DataChunk;
using duckdb::FunctionData;
using duckdb::unique_ptr;

/// One pass over some rows. The first few partitions that it meets get a writer. Rows of the others are set aside in
/// buckets that can spill, and each bucket then has a pass of its own. So a partition's rows end up in few, large files
/// however they were mixed.
class Router {
 public:
  /// One thread's memory of where the keys that it has seen go.
  using Routes = std::unordered_map<std::string, std::uint8_t>;

  /// `passes` routers work at once, and share the memory.
  explicit Router(const Encoding& encoding, std::size_t passes = 1)
      : encoding_(encoding),
        destination_(*encoding.destination),
        passes_(passes),
        most_writers_(std::clamp<std::size_t>(
            duckdb::BufferManager::GetBufferManager(encoding.client).GetMaxMemory() / 4 / encoding.group_bytes / passes,
            1, kWriters)) {}

  /// Thread-safe.
  void add(DataChunk& rows, Routes& routes) {
    if (rows.size() == 0) return;
    if (!destination_.is_partitioned()) return only_writer().add(rows);
    const PartitionKeys keys = destination_.keys_of(rows);
    std::string key;
    auto route = routes.end();
    const auto slot_of = [&](std::size_t row) {
      key.clear();
      for (const formats::ColumnReader& column : keys.columns) append_key(column, row, key);
      if (route == routes.end() || route->first != key) route = routes.find(key);
      if (route == routes.end()) route = routes.emplace(key, choose_slot(keys, row)).first;
      return route->second;
    };
    if (std::ranges::all_of(keys.columns, &formats::ColumnReader::is_constant)) return send(slot_of(0), rows);

    std::array<std::vector<duckdb::sel_t>, kWriters + kBuckets> shares;
    for (std::size_t row = 0; row < rows.size(); ++row) shares[slot_of(row)].push_back(row);
    for (std::size_t slot = 0; slot < shares.size(); ++slot) {
      if (shares[slot].empty()) continue;
      DataChunk share;
      share.InitializeEmpty(rows.GetTypes());
      share.Reference(rows);
      if (shares[slot].size() < rows.size()) {
        share.Slice(duckdb::SelectionVector(shares[slot].data()), shares[slot].size());
      }
      send(slot, share);
    }
  }

  /// For a table without partition keys.
  void add(EncodedGroup rows) { only_writer().add(std::move(rows)); }

  void add(duckdb::ColumnDataCollection& rows) {
    Routes routes;
    for (DataChunk& chunk : rows.Chunks()) {
      RunningJob::of(encoding_.client).job.context->cancellation().check();
      add(chunk, routes);
    }
  }

  void finish() {
    if (slots_.empty()) PartitionWriter(encoding_, "").finish();
    const std::size_t open = std::min(slots_.size(), most_writers_);
    const std::size_t threads = std::clamp<std::size_t>(
        duckdb::TaskScheduler::GetScheduler(encoding_.client).NumberOfThreads() / passes_, 1, most_writers_);
    in_parallel(open, threads, [&](std::size_t slot) { std::exchange(writers_[slot], nullptr)->finish(); });

    std::vector<RowGroup> waiting;
    for (Bucket& bucket : buckets_) {
      if (bucket.rows) waiting.push_back(std::move(bucket.rows));
    }
    in_parallel(waiting.size(), threads, [&](std::size_t index) {
      Router next(encoding_, passes_ * std::min(threads, waiting.size()));
      next.add(*waiting[index]);
      waiting[index].reset();
      next.finish();
    });
  }

 private:
  static constexpr std::size_t kWriters = 12;
  static constexpr std::size_t kBuckets = 32;

  struct Bucket {
    std::mutex mutex;
    RowGroup rows;
  };

  /// Bytes that tell one value of the column from any other.
  static void append_key(const formats::ColumnReader& column, std::size_t row, std::string& key) {
    const auto append = [&](auto number) { key.append(reinterpret_cast<const char*>(&number), sizeof number); };
    append(column.is_null(row));
    if (column.is_null(row)) return;
    if (column.type().is_floating()) return append(column.real(row));
    if (column.type().kind == Kind::Decimal) return append(column.decimal(row).unscaled);
    if (!column.type().is_text() && column.type().kind != Kind::Binary) return append(column.integer(row));
    append(static_cast<std::uint32_t>(column.text(row).size()));
    key += column.text(row);
  }

  std::uint8_t choose_slot(const PartitionKeys& keys, std::size_t row) {
    const std::string name = destination_.partition_of(keys, row);
    const std::scoped_lock lock(mutex_);
    if (const auto known = slots_.find(name); known != slots_.end()) return known->second;
    encoding_.target.admit(name);
    const std::size_t count = slots_.size();
    if (count < most_writers_) writers_[count] = std::make_unique<PartitionWriter>(encoding_, name);
    return slots_[name] = count < most_writers_ ? count : kWriters + (count % kBuckets);
  }

  PartitionWriter& only_writer() { return *writers_[choose_slot({}, 0)]; }

  void send(std::size_t slot, DataChunk& rows) {
    if (slot < kWriters) return writers_[slot]->add(rows);
    Bucket& bucket = buckets_[slot - kWriters];
    const std::scoped_lock lock(bucket.mutex);
    if (!bucket.rows) bucket.rows = duckdb::make_uniq<duckdb::ColumnDataCollection>(encoding_.client, rows.GetTypes());
    bucket.rows->Append(rows);
  }

  const Encoding& encoding_;
  const Destination& destination_;
  std::size_t passes_;
  std::size_t most_writers_;
  std::mutex mutex_;
  std::map<std::string, std::uint8_t> slots_;
  std::array<std::unique_ptr<PartitionWriter>, kWriters> writers_;
  std::array<Bucket, kBuckets> buckets_;
};

struct SharedState final : duckdb::GlobalFunctionData {
  explicit SharedState(ClientContext& client) : encoding(client, *RunningJob::of(client).target), router(encoding) {}

  Encoding encoding;
  Router router;
};

struct ThreadState final : duckdb::LocalFunctionData {
  Router::Routes routes;
};

/// A stretch of sorted rows. Any thread encodes it, and the stretches are then written in their order. Rows that do not
/// make one row group are left for the router.
struct Stretch final : duckdb::PreparedBatchData {
  Stretch(const Encoding& encoding, RowGroup of) {
    if (!encoding.destination->is_partitioned() && of->SizeInBytes() <= 2 * encoding.group_bytes) {
      encoded = encoding.encode_all(std::move(of));
    } else {
      rows = std::move(of);
    }
  }

  EncodedGroup encoded;
  RowGroup rows;
};

void add_sorted_writing(duckdb::CopyFunction& function) {
  function.desired_batch_size = [](ClientContext& client, FunctionData& /*data*/) -> idx_t {
    constexpr idx_t kUsualValueBytes = 16;
    const lake::Layout& layout = RunningJob::of(client).target->layout;
    const idx_t row_bytes = kUsualValueBytes * (layout.columns.size() + 1);
    return std::clamp<idx_t>(Encoding::most_group_bytes(client, layout) / row_bytes, STANDARD_VECTOR_SIZE,
                             DEFAULT_ROW_GROUP_SIZE);
  };
  function.prepare_batch = [](ClientContext& /*client*/, FunctionData& /*data*/, duckdb::GlobalFunctionData& shared,
                              RowGroup rows) -> EncodedGroup {
    return guarded([&] { return duckdb::make_uniq<Stretch>(shared.Cast<SharedState>().encoding, std::move(rows)); });
  };
  function.flush_batch = [](ClientContext& client, FunctionData& /*data*/, duckdb::GlobalFunctionData& shared,
                            duckdb::PreparedBatchData& batch) {
    Router& router = shared.Cast<SharedState>().router;
    auto& stretch = batch.Cast<Stretch>();
    guarded([&] {
      RunningJob::of(client).job.context->cancellation().check();
      stretch.encoded ? router.add(std::move(stretch.encoded)) : router.add(*stretch.rows);
    });
  };
}

}  // namespace

void register_file_sink(duckdb::ExtensionLoader& loader) {
  using Mode = duckdb::CopyFunctionExecutionMode;
  duckdb::CopyFunction function(kFileSink);
  function.copy_to_bind = [](ClientContext& /*client*/, duckdb::CopyFunctionBindInput& /*input*/,
                             const duckdb::vector<std::string>& /*names*/,
                             const duckdb::vector<duckdb::LogicalType>& /*types*/) -> unique_ptr<FunctionData> {
    return duckdb::make_uniq<duckdb::TableFunctionData>();
  };
  // Sorted rows stay sorted in the files, which lets later filters skip row groups.
  function.execution_mode = [](bool is_sorted, bool has_batches) {
    if (!is_sorted) return Mode::PARALLEL_COPY_TO_FILE;
    return has_batches ? Mode::BATCH_COPY_TO_FILE : Mode::REGULAR_COPY_TO_FILE;
  };
  add_sorted_writing(function);
  function.copy_to_initialize_global = [](ClientContext& client, FunctionData& /*data*/,
                                          const std::string& /*path*/) -> unique_ptr<duckdb::GlobalFunctionData> {
    return guarded([&] { return duckdb::make_uniq<SharedState>(client); });
  };
  function.copy_to_initialize_local = [](duckdb::ExecutionContext& /*execution*/,
                                         FunctionData& /*data*/) -> unique_ptr<duckdb::LocalFunctionData> {
    return duckdb::make_uniq<ThreadState>();
  };
  function.copy_to_sink = [](duckdb::ExecutionContext& /*execution*/, FunctionData& /*data*/,
                             duckdb::GlobalFunctionData& shared, duckdb::LocalFunctionData& own, DataChunk& rows) {
    guarded([&] { shared.Cast<SharedState>().router.add(rows, own.Cast<ThreadState>().routes); });
  };
  function.copy_to_finalize = [](ClientContext& /*client*/, FunctionData& /*data*/,
                                 duckdb::GlobalFunctionData& shared) {
    guarded([&] { shared.Cast<SharedState>().router.finish(); });
  };
  loader.RegisterFunction(std::move(function));
}

}  // namespace dipper::engine::duck

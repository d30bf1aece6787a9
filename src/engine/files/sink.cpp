// Writes a query's rows to the files of any number of partitions, in bounded memory.
#include <duckdb/function/copy_function.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "engine/duck/bridge.h"
#include "engine/files/partition_writer.h"
#include "engine/partition_values.h"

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

  explicit Router(const Encoding& encoding)
      : encoding_(encoding),
        layout_(encoding.target.layout),
        most_writers_(std::clamp<std::size_t>(
            duckdb::BufferManager::GetBufferManager(encoding.client).GetMaxMemory() / 4 / encoding.group_bytes, 1,
            kWriters)) {}

  /// Thread-safe.
  void add(DataChunk& rows, Routes& routes) {
    std::vector<duckdb::Vector> vectors(rows.data.end() - std::ssize(layout_.keys), rows.data.end());
    std::vector<formats::ColumnReader> keys;
    for (const Field& key : layout_.keys) keys.push_back(reader_of(vectors[keys.size()], key.type, rows.size()));

    std::array<std::vector<duckdb::sel_t>, kWriters + kBuckets> shares;
    std::string key;
    auto route = routes.end();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      key.clear();
      for (const formats::ColumnReader& column : keys) append_key(column, row, key);
      if (route == routes.end() || route->first != key) route = routes.find(key);
      if (route == routes.end()) route = routes.emplace(key, choose_slot(keys, row)).first;
      shares[route->second].push_back(row);
    }
    for (std::size_t slot = 0; slot < shares.size(); ++slot) {
      if (shares[slot].empty()) continue;
      DataChunk share;
      share.InitializeEmpty(rows.GetTypes());
      share.Reference(rows);
      if (shares[slot].size() < rows.size()) {
        share.Slice(duckdb::SelectionVector(shares[slot].data()), shares[slot].size());
      }
      slot < kWriters ? writers_[slot]->add(share) : set_aside(buckets_[slot - kWriters], share);
    }
  }

  void finish() {
    if (slots_.empty()) PartitionWriter(encoding_, "").finish();
    for (std::unique_ptr<PartitionWriter>& writer : writers_) {
      if (writer) std::exchange(writer, nullptr)->finish();
    }
    for (Bucket& bucket : buckets_) {
      if (!bucket.rows) continue;
      Router next(encoding_);
      Routes routes;
      for (DataChunk& rows : bucket.rows->Chunks()) {
        RunningJob::of(encoding_.client).job.context->cancellation().check();
        next.add(rows, routes);
      }
      bucket.rows.reset();
      next.finish();
    }
  }

 private:
  static constexpr std::size_t kWriters = 12;
  static constexpr std::size_t kBuckets = 32;

  struct Bucket {
    std::mutex mutex;
    std::unique_ptr<duckdb::ColumnDataCollection> rows;
  };

  /// Bytes that tell one value of the column from any other.
  static void append_key(const formats::ColumnReader& column, std::size_t row, std::string& key) {
    const auto append = [&](auto number) { key.append(reinterpret_cast<const char*>(&number), sizeof number); };
    append(column.is_null(row));
    if (column.is_null(row)) return;
    if (column.type().is_floating()) return append(column.real(row));
    if (column.type().kind == Kind::Decimal) return append(column.decimal(row).unscaled);
    if (!column.type().is_text()) return append(column.integer(row));
    append(static_cast<std::uint32_t>(column.text(row).size()));
    key += column.text(row);
  }

  std::uint8_t choose_slot(std::span<const formats::ColumnReader> keys, std::size_t row) {
    std::vector<Value> values;
    for (const formats::ColumnReader& key : keys) values.push_back(key.value(row));
    const std::string name = partition_name(values, layout_.keys);
    const std::scoped_lock lock(mutex_);
    if (const auto known = slots_.find(name); known != slots_.end()) return known->second;
    encoding_.target.admit(name);
    const std::size_t count = slots_.size();
    if (count < most_writers_) writers_[count] = std::make_unique<PartitionWriter>(encoding_, name);
    return slots_[name] = count < most_writers_ ? count : kWriters + (count % kBuckets);
  }

  void set_aside(Bucket& bucket, DataChunk& rows) const {
    const std::scoped_lock lock(bucket.mutex);
    if (!bucket.rows) bucket.rows = std::make_unique<duckdb::ColumnDataCollection>(encoding_.client, rows.GetTypes());
    bucket.rows->Append(rows);
  }

  const Encoding& encoding_;
  const lake::Layout& layout_;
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
  function.execution_mode = [](bool is_sorted, bool /*has_batches*/) {
    return is_sorted ? Mode::REGULAR_COPY_TO_FILE : Mode::PARALLEL_COPY_TO_FILE;
  };
  function.copy_to_initialize_global = [](ClientContext& client, FunctionData& /*data*/,
                                          const std::string& /*path*/) -> unique_ptr<duckdb::GlobalFunctionData> {
    return duckdb::make_uniq<SharedState>(client);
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

#include "engine/duck/partition_writer.h"

#include <duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/copy_info.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include <algorithm>

#include "engine/duck/bridge.h"
#include "engine/duck/storage_files.h"
#include "lake/text_writer.h"

namespace dipper::engine::duck {

using Group = duckdb::unique_ptr<duckdb::ColumnDataCollection>;

/// `write` and `is_full` are thread-safe.
class PartitionWriter::File {
 public:
  virtual ~File() = default;

  virtual void write(Group rows) = 0;
  virtual bool is_full() = 0;
  virtual void finish() = 0;
};

namespace {

constexpr idx_t kGroupRows = 122'880;

class ParquetFile final : public PartitionWriter::File {
 public:
  ParquetFile(const Encoding& encoding, std::unique_ptr<storage::Writer> file)
      : encoding_(encoding), parquet_(encoding.parquet), options_(*encoding.parquet_options), file_(std::move(file)) {
    hand_over(*file_, [&] { state_ = parquet_.copy_to_initialize_global(encoding.client, options_, kHandedFile); });
  }

  void write(Group rows) override {
    const auto encoded = parquet_.prepare_batch(encoding_.client, options_, *state_, std::move(rows));
    parquet_.flush_batch(encoding_.client, options_, *state_, *encoded);
  }

  bool is_full() override { return parquet_.rotate_next_file(*state_, options_, encoding_.target.layout.file_bytes); }

  void finish() override {
    parquet_.copy_to_finalize(encoding_.client, options_, *state_);
    file_->finish();
  }

 private:
  const Encoding& encoding_;
  const duckdb::CopyFunction& parquet_;
  duckdb::FunctionData& options_;
  std::unique_ptr<storage::Writer> file_;
  duckdb::unique_ptr<duckdb::GlobalFunctionData> state_;
};

class TextFile final : public PartitionWriter::File {
 public:
  TextFile(const Encoding& encoding, std::unique_ptr<storage::Writer> file)
      : layout_(encoding.target.layout),
        text_(layout_, std::move(file), RunningJob::of(encoding.client).job.context->cancellation()) {}

  void write(Group rows) override {
    const std::scoped_lock lock(mutex_);
    for (duckdb::DataChunk& chunk : rows->Chunks()) {
      std::vector<formats::ColumnReader> readers;
      for (const Field& column : layout_.columns) {
        readers.push_back(reader_of(chunk.data[readers.size()], column.type, chunk.size()));
      }
      text_.write({readers, chunk.size()});
    }
  }

  bool is_full() override {
    const std::scoped_lock lock(mutex_);
    return text_.size() > layout_.file_bytes;
  }

  void finish() override { text_.finish(); }

 private:
  const lake::Layout& layout_;
  std::mutex mutex_;
  lake::TextWriter text_;
};

}  // namespace

Encoding::Encoding(duckdb::ClientContext& of, const FileTarget& to)
    : client(of),
      target(to),
      group_bytes(std::min<std::uint64_t>({std::uint64_t{32} << 20, to.layout.file_bytes,
                                           duckdb::BufferManager::GetBufferManager(of).GetMaxMemory() / 16})) {
  duckdb::vector<std::string> names;
  for (const Field& column : to.layout.columns) {
    names.push_back(column.name);
    types.push_back(parquet_type(column.type));
    reshapes.push_back(Reshape::for_writing(column.type));
  }
  if (to.layout.text) return;
  parquet = duckdb::Catalog::GetSystemCatalog(client)
                .GetEntry<duckdb::CopyFunctionCatalogEntry>(client, DEFAULT_SCHEMA, "parquet")
                .function;
  duckdb::CopyInfo options;
  options.options["compression"] = {duckdb::Value(to.layout.compression)};
  // Without this note, Hive takes old dates for Julian ones.
  options.options["kv_metadata"] = {duckdb::Value::STRUCT({{"writer.date.proleptic", duckdb::Value("true")}})};
  duckdb::CopyFunctionBindInput input(options);
  parquet_options = parquet.copy_to_bind(client, input, names, types);
}

PartitionWriter::PartitionWriter(const Encoding& encoding, std::string partition)
    : encoding_(encoding), partition_(std::move(partition)) {}

PartitionWriter::~PartitionWriter() = default;

void PartitionWriter::add(duckdb::DataChunk& rows) {
  duckdb::DataChunk stored;
  stored.SetCardinality(rows);
  for (const Reshape& reshape : encoding_.reshapes) {
    const std::size_t column = stored.data.size();
    const duckdb::LogicalType& type = encoding_.types[column];
    reshape.apply(rows.data[column], stored.data.emplace_back(type, type.IsNested() ? rows.size() : 0), rows.size());
  }
  std::unique_lock gathering(gathering_);
  if (!group_) group_ = duckdb::make_uniq<duckdb::ColumnDataCollection>(encoding_.client, encoding_.types);
  group_->Append(stored);
  if (group_->Count() >= kGroupRows || group_->SizeInBytes() >= encoding_.group_bytes) {
    write_group(std::move(gathering));
  }
}

void PartitionWriter::finish() {
  if (group_) write_group(std::unique_lock(gathering_));
  if (!file_ && encoding_.target.needs_file) begin_file();
  if (file_) std::exchange(file_, nullptr)->finish();
}

void PartitionWriter::begin_file() {
  std::unique_ptr<storage::Writer> bytes = encoding_.target.create(partition_);
  if (encoding_.target.layout.text) {
    file_ = std::make_unique<TextFile>(encoding_, std::move(bytes));
  } else {
    file_ = std::make_unique<ParquetFile>(encoding_, std::move(bytes));
  }
}

void PartitionWriter::write_group(std::unique_lock<std::mutex> gathering) {
  Group rows = std::move(group_);
  if (file_ && file_->is_full()) {
    const std::unique_lock alone(writing_);
    std::exchange(file_, nullptr)->finish();
  }
  if (!file_) begin_file();
  const std::shared_lock shared(writing_);
  File& file = *file_;
  gathering.unlock();
  file.write(std::move(rows));
}

}  // namespace dipper::engine::duck

#include "engine/files/partition_writer.h"

#include <duckdb/storage/buffer_manager.hpp>

#include <algorithm>

#include "engine/files/format.h"

namespace dipper::engine::duck {

namespace {

constexpr idx_t kGroupRows = 122'880;

}  // namespace

Encoding::Encoding(duckdb::ClientContext& of, const FileTarget& to)
    : client(of),
      target(to),
      group_bytes(std::min<std::uint64_t>({std::uint64_t{32} << 20, to.layout.file_bytes,
                                           duckdb::BufferManager::GetBufferManager(of).GetMaxMemory() / 16})),
      encoder(file_format(to.layout.definition.serde).encoder(of, to.layout)) {}

PartitionWriter::PartitionWriter(const Encoding& encoding, std::string partition)
    : encoding_(encoding), partition_(std::move(partition)) {}

void PartitionWriter::add(duckdb::DataChunk& rows) {
  duckdb::DataChunk stored;
  stored.SetCardinality(rows);
  encoding_.encoder->convert(rows, stored);
  std::unique_lock gathering(gathering_);
  if (!group_) group_ = duckdb::make_uniq<duckdb::ColumnDataCollection>(encoding_.client, stored.GetTypes());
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

void PartitionWriter::begin_file() { file_ = encoding_.encoder->open(encoding_.target.create(partition_)); }

void PartitionWriter::write_group(std::unique_lock<std::mutex> gathering) {
  RowGroup rows = std::move(group_);
  if (file_ && file_->is_full()) {
    const std::unique_lock alone(writing_);
    std::exchange(file_, nullptr)->finish();
  }
  if (!file_) begin_file();
  const std::shared_lock shared(writing_);
  FileWriter& file = *file_;
  gathering.unlock();
  file.write(std::move(rows));
}

}  // namespace dipper::engine::duck

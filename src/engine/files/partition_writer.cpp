#include "engine/files/partition_writer.h"

#include <duckdb/storage/buffer_manager.hpp>

#include <algorithm>

namespace dipper::engine::duck {

Encoding::Encoding(duckdb::ClientContext& of, const FileTarget& to)
    : client(of),
      target(to),
      group_bytes(most_group_bytes(of, to.layout)),
      destination(Destination::of(of, to)),
      encoder(destination->encoder()) {}

std::uint64_t Encoding::most_group_bytes(duckdb::ClientContext& client, const lake::Layout& layout) {
  return std::min<std::uint64_t>({std::uint64_t{32} << 20, layout.file_bytes,
                                  duckdb::BufferManager::GetBufferManager(client).GetMaxMemory() / 16});
}

void Encoding::append(duckdb::DataChunk& rows, RowGroup& group) const {
  duckdb::DataChunk stored;
  stored.SetCardinality(rows);
  encoder.convert(rows, stored);
  if (!group) group = duckdb::make_uniq<duckdb::ColumnDataCollection>(client, encoder.types());
  group->Append(stored);
}

EncodedGroup Encoding::encode_all(RowGroup rows) const {
  // Iceberg's encoder checks the values as it converts them.
  if (target.iceberg == nullptr && rows->Types() == encoder.types()) return encoder.encode(std::move(rows));
  RowGroup stored;
  for (duckdb::DataChunk& chunk : rows->Chunks()) append(chunk, stored);
  rows.reset();
  return encoder.encode(std::move(stored));
}

std::unique_ptr<FileWriter> Encoding::create(const std::string& partition) const {
  const std::scoped_lock lock(creating);
  return destination->create(partition);
}

PartitionWriter::PartitionWriter(const Encoding& encoding, std::string partition)
    : encoding_(encoding), partition_(std::move(partition)) {}

void PartitionWriter::add(duckdb::DataChunk& rows) {
  std::unique_lock gathering(gathering_);
  encoding_.append(rows, group_);
  if (group_->Count() >= encoding_.encoder.group_rows() || group_->SizeInBytes() >= encoding_.group_bytes) {
    write_gathered(std::move(gathering));
  }
}

void PartitionWriter::add(EncodedGroup rows) {
  write_gathered(std::unique_lock(gathering_));
  write(std::move(rows));
}

void PartitionWriter::finish() {
  write_gathered(std::unique_lock(gathering_));
  if (!file_ && encoding_.target.needs_file) file_ = encoding_.create(partition_);
  if (file_) std::exchange(file_, nullptr)->finish();
}

void PartitionWriter::write_gathered(std::unique_lock<std::mutex> gathering) {
  RowGroup rows = std::move(group_);
  gathering.unlock();
  if (rows) write(encoding_.encoder.encode(std::move(rows)));
}

void PartitionWriter::write(EncodedGroup rows) {
  std::unique_lock writing(writing_);
  const std::unique_ptr<FileWriter> full = file_ && file_->is_full() ? std::move(file_) : nullptr;
  if (!file_) file_ = encoding_.create(partition_);
  file_->write(std::move(rows));
  writing.unlock();
  // Finishing waits for the disk or the store, and other threads need not.
  if (full) full->finish();
}

}  // namespace dipper::engine::duck

#include "engine/duck/cluster/batches.h"

#include <duckdb/common/serializer/binary_deserializer.hpp>
#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <lz4.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <system_error>

namespace dipper::engine::duck {
namespace {

struct BatchHeader {
  std::int64_t exchange;
  std::int64_t unpacked_bytes;
};

BatchHeader header_of(std::string_view batch) {
  // A task that fails sends a short mark in the place of its rows, and its report says why.
  if (batch.size() < sizeof(BatchHeader)) {
    throw Error(ErrorCode::Conflict, "a task failed, and its report was lost", Hint{"run the statement again"});
  }
  BatchHeader header{};
  std::memcpy(&header, batch.data(), sizeof header);
  return header;
}

Error spool_failure(const std::filesystem::path& folder) {
  return {ErrorCode::Storage,
          fmt::format("cannot keep rows in {}: {}", folder.string(), std::generic_category().message(errno)),
          Hint{"free some space there"}};
}

/// Without what lies inside nested values.
std::size_t bytes_of(duckdb::Vector& column, std::size_t rows) {
  std::size_t bytes = column.GetAllocationSize(rows);
  if (column.GetType().InternalType() != duckdb::PhysicalType::VARCHAR) return bytes;
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows, format);
  const auto* texts = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(format);
  for (std::size_t row = 0; row < rows; ++row) {
    const idx_t place = format.sel->get_index(row);
    if (format.validity.RowIsValid(place)) bytes += texts[place].GetSize();
  }
  return bytes;
}

}  // namespace

std::int64_t exchange_of(std::string_view batch) { return header_of(batch).exchange; }

std::deque<duckdb::unique_ptr<duckdb::DataChunk>> unpack(std::string_view batch) {
  std::string bytes(header_of(batch).unpacked_bytes, '\0');
  const std::string_view packed = batch.substr(sizeof(BatchHeader));
  if (LZ4_decompress_safe(packed.data(), bytes.data(), std::ssize(packed), std::ssize(bytes)) != std::ssize(bytes)) {
    throw Error(ErrorCode::CorruptReply, "a batch of rows was damaged between two tasks",
                Hint{"run the statement again"});
  }
  std::deque<duckdb::unique_ptr<duckdb::DataChunk>> chunks;
  for (duckdb::MemoryStream in(duckdb::data_ptr_cast(bytes.data()), bytes.size()); in.GetPosition() < bytes.size();) {
    duckdb::BinaryDeserializer reader(in);
    reader.Begin();
    chunks.emplace_back(duckdb::make_uniq<duckdb::DataChunk>())->Deserialize(reader);
    reader.End();
  }
  return chunks;
}

class Spool::Reader final : public Batches {
 public:
  explicit Reader(std::shared_ptr<const Spool> spool) : spool_(std::move(spool)) {}

  std::optional<std::string> next() override {
    if (index_ == spool_->sizes_.size()) return std::nullopt;
    std::string batch(spool_->sizes_[index_++], '\0');
    if (pread(spool_->file_.get(), batch.data(), batch.size(), offset_) != std::ssize(batch)) {
      throw spool_failure(spool_->folder_);
    }
    offset_ += std::ssize(batch);
    return batch;
  }

 private:
  std::shared_ptr<const Spool> spool_;
  std::size_t index_ = 0;
  off_t offset_ = 0;
};

Spool::Spool(const std::filesystem::path& folder) : folder_(folder) {
  std::string name = folder / "rows-XXXXXX";
  file_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!file_ || unlink(name.c_str()) != 0) throw spool_failure(folder_);
}

void Spool::add(std::string_view batch) {
  sizes_.push_back(batch.size());
  for (ssize_t written = 0; !batch.empty(); batch.remove_prefix(written)) {
    written = write(file_.get(), batch.data(), batch.size());
    if (written < 0) throw spool_failure(folder_);
  }
}

std::shared_ptr<Batches> Spool::read() const { return std::make_shared<Reader>(shared_from_this()); }

Partitioner::Partitioner(Outcome result, const Partitioning& partitioning)
    : result_(std::move(result)),
      partitioning_(partitioning),
      types_(result_->types.begin(), result_->types.end() - static_cast<std::ptrdiff_t>(partitioning.keys)),
      shares_(partitioning.buckets),
      next_bucket_(partitioning.buckets) {
  held_.Initialize(duckdb::Allocator::DefaultAllocator(), types_);
}

std::optional<Task::Piece> Partitioner::next() {
  constexpr std::size_t kBatchBytes = 512 << 10;
  constexpr std::size_t kMostBatchesHeld = 64;
  while (true) {
    for (; next_bucket_ < shares_.size(); ++next_bucket_) {
      if (!shares_[next_bucket_].empty()) return Task::Piece{next_bucket_, pack(shares_[next_bucket_])};
    }
    if (!result_) return std::nullopt;
    held_.Reset();
    held_bytes_ = next_bucket_ = 0;
    while (result_ && held_bytes_ < kBatchBytes * std::min(shares_.size(), kMostBatchesHeld)) {
      const duckdb::unique_ptr<duckdb::DataChunk> chunk = fetch(*result_);
      chunk ? gather(*chunk) : result_.reset();
    }
  }
}

void Partitioner::gather(duckdb::DataChunk& chunk) {
  duckdb::Vector hashes(duckdb::LogicalType::HASH, /*create_data=*/true, /*initialize_to_zero=*/true);
  if (partitioning_.is_digested || shares_.size() > 1) {
    duckdb::vector<idx_t> keys(partitioning_.keys > 0 ? partitioning_.keys : types_.size());
    std::iota(keys.begin(), keys.end(), chunk.ColumnCount() - keys.size());
    chunk.Hash(keys, hashes);
  }
  hashes.Flatten(chunk.size());
  const std::span hashed(duckdb::FlatVector::GetData<duckdb::hash_t>(hashes), chunk.size());
  for (std::size_t row = 0; row < hashed.size(); ++row) {
    digest_ += hashed[row];
    // DuckDB's own tables use the lowest and the highest bits, which must stay varied within a bucket.
    shares_[((hashed[row] >> 24) & 0xFF'FFFF) * shares_.size() >> 24].push_back(held_.size() + row);
  }
  if (partitioning_.shares_witnesses) share_witnesses(chunk);
  rows_ += chunk.size();
  while (chunk.ColumnCount() > types_.size()) chunk.data.pop_back();
  for (duckdb::Vector& column : chunk.data) held_bytes_ += bytes_of(column, chunk.size());
  held_.Append(chunk, /*resize=*/true);
}

void Partitioner::share_witnesses(duckdb::DataChunk& chunk) {
  duckdb::UnifiedVectorFormat key;
  chunk.data.back().ToUnifiedFormat(chunk.size(), key);
  for (std::size_t row = 0; row < chunk.size() && !has_shared_null_; ++row) {
    has_shared_null_ = !key.validity.RowIsValid(key.sel->get_index(row));
    if (!has_shared_null_ && rows_ + row > 0) continue;
    for (std::vector<duckdb::sel_t>& share : shares_) share.push_back(held_.size() + row);
  }
}

std::string Partitioner::pack(std::vector<duckdb::sel_t>& share) {
  duckdb::MemoryStream out;
  duckdb::DataChunk piece;
  piece.Initialize(duckdb::Allocator::DefaultAllocator(), types_);
  for (std::size_t first = 0; first < share.size(); first += STANDARD_VECTOR_SIZE) {
    duckdb::SelectionVector rows(&share[first]);
    piece.Reset();
    piece.Append(held_, /*resize=*/false, &rows, std::min<idx_t>(share.size() - first, STANDARD_VECTOR_SIZE));
    duckdb::BinarySerializer::Serialize(piece, out);
  }
  share.clear();
  const BatchHeader header{partitioning_.exchange, static_cast<std::int64_t>(out.GetPosition())};
  if (header.unpacked_bytes > LZ4_MAX_INPUT_SIZE) {
    throw Error(ErrorCode::LimitExceeded, "a few rows take more than 2 GB, which is too much to send between tasks",
                Hint{"select fewer columns, or SET hive.execution.engine=local"});
  }
  std::string batch(sizeof header + LZ4_compressBound(header.unpacked_bytes), '\0');
  std::memcpy(batch.data(), &header, sizeof header);
  batch.resize(sizeof header + LZ4_compress_default(duckdb::char_ptr_cast(out.GetData()), &batch[sizeof header],
                                                    header.unpacked_bytes, batch.size() - sizeof header));
  return batch;
}

}  // namespace dipper::engine::duck

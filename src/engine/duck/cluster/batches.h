#pragma once

#include <duckdb.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/os/descriptor.h"
#include "engine/duck/planning.h"
#include "engine/tasks/fragment.h"
#include "engine/tasks/task.h"

/// Batches carry rows between processes. A batch holds its exchange's id and some DuckDB chunks compressed with lz4, so
/// every value arrives unchanged. Calls throw Error or DuckDB's exceptions.
namespace dipper::engine::duck {

std::int64_t exchange_of(std::string_view batch);
std::deque<duckdb::unique_ptr<duckdb::DataChunk>> unpack(std::string_view batch);

/// A source of an exchange's batches. Only one thread may use it at a time.
class Batches {
 public:
  virtual ~Batches() = default;

  /// Waits up to `patience`, and returns whether `next` would return without blocking.
  virtual bool wait(std::chrono::milliseconds /*patience*/) { return true; }
  /// The next batch, or empty at the end.
  virtual std::optional<std::string> next() = 0;
};

/// Keeps batches in an unnamed file. Add every batch before calling `read`.
class Spool : public std::enable_shared_from_this<Spool> {
 public:
  explicit Spool(const std::filesystem::path& folder);

  void add(std::string_view batch);
  [[nodiscard]] std::shared_ptr<Batches> read() const;

 private:
  class Reader;

  std::filesystem::path folder_;
  Descriptor file_;
  std::vector<std::size_t> sizes_;
};

/// Partitions a result's rows into buckets as they are pulled. Memory use does not depend on the number of buckets.
class Partitioner {
 public:
  Partitioner(Outcome result, const Partitioning& partitioning);

  /// The next batch and its bucket, or empty at the end.
  std::optional<Task::Piece> next();
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] std::uint64_t digest() const { return digest_; }

 private:
  void gather(duckdb::DataChunk& chunk);
  void share_witnesses(duckdb::DataChunk& chunk);
  std::string pack(std::vector<duckdb::sel_t>& share);

  Outcome result_;
  Partitioning partitioning_;
  duckdb::vector<duckdb::LogicalType> types_;
  /// `held_` has the gathered rows, and `shares_` lists the rows that go to each bucket.
  duckdb::DataChunk held_;
  std::vector<std::vector<duckdb::sel_t>> shares_;
  std::size_t held_bytes_ = 0;
  std::size_t next_bucket_;
  std::uint64_t rows_ = 0;
  std::uint64_t digest_ = 0;
  bool has_shared_null_ = false;
};

}  // namespace dipper::engine::duck

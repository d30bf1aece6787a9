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

/// Rows between processes. A batch is the id of its exchange, and some of DuckDB's chunks under lz4, so every value
/// arrives as it left. Calls throw Error or DuckDB's exceptions.
namespace dipper::engine::duck {

std::int64_t exchange_of(std::string_view batch);
std::deque<duckdb::unique_ptr<duckdb::DataChunk>> unpack(std::string_view batch);

/// Gives an exchange's batches to one thread at a time.
class Batches {
 public:
  virtual ~Batches() = default;

  /// Whether `next` would return at once.
  virtual bool wait(std::chrono::milliseconds /*patience*/) { return true; }
  /// Empty at the end.
  virtual std::optional<std::string> next() = 0;
};

/// Keeps batches in a file without a name. Add them all before reading any.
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

/// Deals a result's rows as it is pulled, in memory that does not depend on the number of buckets.
class Dealer {
 public:
  Dealer(Outcome result, const Partitioning& partitioning);

  /// Empty at the end.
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
  /// The rows that are gathered, and those of them that each bucket gets.
  duckdb::DataChunk held_;
  std::vector<std::vector<duckdb::sel_t>> shares_;
  std::size_t held_bytes_ = 0;
  std::size_t next_bucket_;
  std::uint64_t rows_ = 0;
  std::uint64_t digest_ = 0;
  bool has_shared_null_ = false;
};

}  // namespace dipper::engine::duck

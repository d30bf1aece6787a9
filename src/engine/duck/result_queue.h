#pragma once

#include <duckdb.hpp>
#include <duckdb/parallel/interrupt.hpp>

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "engine/row_stream.h"
#include "formats/results/encoder.h"

namespace dipper::engine::duck {

/// The rows that a query's tasks have made and its reader has not taken. A task that finds no room gives up its thread,
/// and the reader wakes it. Rows leave in the order of DuckDB's batch indexes, which are all 0 for a query without an
/// order. Thread-safe.
class ResultQueue {
 public:
  /// A chunk of rows, either copied or encoded.
  struct Piece {
    duckdb::unique_ptr<duckdb::DataChunk> copied;
    formats::EncodedRows encoded;
    /// The memory that the piece holds.
    std::size_t bytes = 0;
  };

  /// What a task is to make of its chunk.
  struct Ticket {
    /// Null if the chunk is to be copied.
    const formats::RowEncoder* encoder = nullptr;
    /// Memory to encode into.
    formats::EncodedRows spare;
  };

  ResultQueue(std::size_t threads, std::size_t memory_bytes);

  // For the tasks.
  /// Empty if the task must block, and is then woken through `task`.
  std::optional<Ticket> admit(idx_t batch, const duckdb::InterruptState& task);
  void push(idx_t batch, Piece piece);
  /// No batch before this one will get more rows.
  void release_up_to(idx_t batch);

  // For the reader, which must not be inside a task.
  /// The next piece, if it is ready. Wakes the tasks that have room.
  std::optional<Piece> pop();
  /// Returns when a piece is ready, or `patience` has passed.
  void await(std::chrono::microseconds patience);
  /// Has later chunks encoded. Only the first call counts.
  void encode_with(const SharedEncoder& encoder);
  /// Keeps the memory for a later chunk.
  void recycle(formats::EncodedRows used);

 private:
  struct Blocked {
    idx_t batch;
    duckdb::InterruptState task;
  };

  /// The queue starts small, and grows by what the reader takes. So a cursor that reads little holds little.
  [[nodiscard]] std::size_t limit(std::size_t most) const;
  [[nodiscard]] bool has_room(idx_t batch) const;
  void make_ready(Piece piece);

  std::size_t most_ready_bytes_;
  std::size_t most_ahead_bytes_;

  std::mutex mutex_;
  std::condition_variable became_ready_;
  std::deque<Piece> ready_;
  std::size_t ready_bytes_ = 0;
  /// The pieces of batches after `released_`.
  std::multimap<idx_t, Piece> ahead_;
  std::size_t ahead_bytes_ = 0;
  idx_t released_ = 0;
  std::size_t taken_bytes_ = 0;
  std::vector<Blocked> blocked_;
  SharedEncoder encoder_;
  std::vector<formats::EncodedRows> spares_;
  std::size_t spare_bytes_ = 0;
  std::thread::id reader_;
  bool is_reader_idle_ = false;
};

/// The memory that encoded rows hold.
std::size_t allocated_bytes(const formats::EncodedRows& rows);

}  // namespace dipper::engine::duck

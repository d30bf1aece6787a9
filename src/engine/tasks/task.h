#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/database.h"

namespace dipper::engine {

/// One attempt at one of a stage's tasks, on a worker. It takes all its batches first, and is then read in one of two
/// ways. A process's tasks share their engine and their connections to brokers. Calls throw Error. Not thread-safe.
class Task {
 public:
  struct Piece {
    std::size_t bucket = 0;
    std::string batch;
  };

  /// What does not fit in memory goes below `scratch`.
  static std::unique_ptr<Task> make(std::string fragment, std::string split, const std::filesystem::path& scratch);
  virtual ~Task() = default;

  virtual void add(std::string_view batch) = 0;

  /// The output for the next stage, or for the driver. Empty at the end.
  virtual std::optional<Piece> next_piece() = 0;
  /// The output of a query that `Connection::divide` cut.
  virtual const std::vector<Field>& columns() = 0;
  virtual RowStream& rows() = 0;

  /// For `TaskLedger::take`, with the failure of an earlier call.
  virtual std::string report(const std::optional<Error>& failure) = 0;
};

}  // namespace dipper::engine

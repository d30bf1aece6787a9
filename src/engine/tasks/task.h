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

/// One attempt at a stage's task, on a worker. `add` every input batch first, then read either `next_piece` or `rows`.
/// The tasks of a process share one engine and its broker connections. Calls throw Error. Not thread-safe.
class Task {
 public:
  struct Piece {
    std::size_t bucket = 0;
    std::string batch;
  };

  /// Data that does not fit in memory spills to files below `scratch`.
  static std::unique_ptr<Task> make(std::string fragment, std::string split, const std::filesystem::path& scratch);
  virtual ~Task() = default;

  virtual void add(std::string_view batch) = 0;

  /// The next batch for the following stage or for the driver. Empty at the end.
  virtual std::optional<Piece> next_piece() = 0;
  /// `columns` and `rows` give the output of a query that `Connection::divide` divided.
  virtual const std::vector<Field>& columns() = 0;
  virtual RowStream& rows() = 0;

  /// The serialised report for `TaskLedger::take`. `failure` is the error of an earlier call, if any.
  virtual std::string report(const std::optional<Error>& failure) = 0;
};

}  // namespace dipper::engine

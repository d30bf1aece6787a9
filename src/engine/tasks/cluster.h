#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dipper::engine {

class TaskLedger;

/// Tasks that run one fragment of a plan, each on its own share of the rows. A cluster never looks into the bytes.
struct Stage {
  enum class Source : std::uint8_t {
    /// A task for each split.
    Splits,
    /// A task for each bucket of the inputs' batches.
    Shuffle,
    /// A task for each task of each input.
    Chain,
    /// It stands for the output of an earlier run, which is still open.
    Kept,
  };

  /// Unique in a statement.
  std::int64_t id = 0;
  Source source = Source::Splits;
  std::size_t tasks = 0;
  std::string fragment;
  std::vector<std::string> splits;
  std::vector<Stage> inputs;
  /// Batches that every task gets.
  std::vector<std::string> broadcast;
  /// Whether the fragment holds a password, a key or a ticket.
  bool has_secret = false;
};

/// A stage and its inputs at work. Destroying it stops the tasks, and frees their output. Not thread-safe.
class ClusterRun {
 public:
  struct Message {
    enum class Kind : std::uint8_t { Report, Batch, End };

    Kind kind = Kind::End;
    std::string bytes;
    // A report's. A task that has run again reports again.
    std::int64_t stage = 0;
    std::size_t task = 0;
    std::string worker;
  };

  virtual ~ClusterRun() = default;

  /// Whether `next` would return at once.
  virtual bool wait(std::chrono::milliseconds patience) = 0;
  /// Batches come in the order of their tasks, from one attempt of each, and after the reports of all that led to them.
  /// Throws Error.
  virtual Message next() = 0;
};

/// Other machines, as one statement uses them. Calls throw Error.
class Cluster {
 public:
  enum class Output : bool { Fetched, Kept };

  virtual ~Cluster() = default;

  /// How many tasks can run at once.
  virtual std::size_t slots() = 0;
  virtual std::unique_ptr<ClusterRun> start(const Stage& stage, Output output) = 0;
};

/// How a statement's queries are spread over a cluster.
struct Distribution {
  std::shared_ptr<Cluster> cluster;
  std::shared_ptr<TaskLedger> ledger;
  // Each of these three may be 0, to be chosen by the sizes of the scan and the cluster.
  std::int64_t split_offsets = 0;
  std::uint64_t split_bytes = 0;
  std::size_t shuffle_tasks = 0;
  /// No more rows than this are broadcast, or grouped on the driver to spare a shuffle.
  std::uint64_t small_rows = 0;
  /// Rows that turn out to take more stay on the driver.
  std::uint64_t small_bytes = 0;
  std::size_t task_threads = 1;
  std::uint64_t task_memory_bytes = 0;
};

}  // namespace dipper::engine

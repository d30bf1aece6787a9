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

/// Tasks that run one plan fragment, each on its own share of the rows. Fragments and splits are opaque to a cluster.
struct Stage {
  enum class Source : std::uint8_t {
    /// A task for each split.
    Splits,
    /// A task for each bucket of the inputs' batches.
    Shuffle,
    /// A task for each task of each input.
    Chain,
    /// No new tasks: the stage stands for the output of an earlier run that is still open.
    Kept,
  };

  /// Unique within a statement.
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

/// A running stage and its inputs. Destroying the run stops the tasks, and frees their output. Not thread-safe.
class ClusterRun {
 public:
  struct Message {
    enum class Kind : std::uint8_t { Report, Batch, End };

    Kind kind = Kind::End;
    std::string bytes;
    // The members below are set only for a report. A task that is retried reports again.
    std::int64_t stage = 0;
    std::size_t task = 0;
    std::string worker;
  };

  virtual ~ClusterRun() = default;

  /// Waits up to `patience`, and returns whether `next` would return without blocking.
  virtual bool wait(std::chrono::milliseconds patience) = 0;
  /// The next message. Batches come in task order, from one attempt of each task, and after the reports of all the
  /// tasks that they depend on. Throws Error.
  virtual Message next() = 0;
};

/// One statement's access to a cluster of workers. Calls throw Error.
class Cluster {
 public:
  enum class Output : bool { Fetched, Kept };

  virtual ~Cluster() = default;

  /// How many tasks can run at once.
  virtual std::size_t slots() = 0;
  virtual std::unique_ptr<ClusterRun> start(const Stage& stage, Output output) = 0;
};

/// How a statement's queries are distributed over a cluster.
struct Distribution {
  std::shared_ptr<Cluster> cluster;
  std::shared_ptr<TaskLedger> ledger;
  // For the next three members, 0 means that the sizes of the scan and the cluster decide.
  std::int64_t split_offsets = 0;
  std::uint64_t split_bytes = 0;
  std::size_t shuffle_tasks = 0;
  /// The most rows that are broadcast, or grouped on the driver to avoid a shuffle.
  std::uint64_t small_rows = 0;
  /// The most bytes that are broadcast. Rows that prove larger stay on the driver.
  std::uint64_t small_bytes = 0;
  std::size_t task_threads = 1;
  std::uint64_t task_memory_bytes = 0;
};

}  // namespace dipper::engine

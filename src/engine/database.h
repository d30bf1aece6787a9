#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/row_stream.h"
#include "engine/tasks/cluster.h"
#include "engine/translation.h"
#include "scan/context.h"

namespace dipper::iceberg {
class DataFiles;
}  // namespace dipper::iceberg

namespace dipper::engine {

class FileFormat;

/// A translated query, with the state that its scans share.
struct Job {
  Translation query;
  std::shared_ptr<scan::Context> context;
  /// Whether to serialise and deserialise the optimised plan before running it, as sending it to a worker would.
  bool copies_plan = false;
  /// Called before any row is read, with the most rows that the plan will read. May block or throw Error.
  std::function<void(std::uint64_t rows)> on_planned;
  /// Empty if the whole query runs in this process.
  std::optional<Distribution> distribution;
};

/// The destination of a query that writes files. Each row has the layout's columns, then its partition keys.
struct FileTarget {
  const lake::Layout& layout;
  /// Called before a partition's first row is kept, and may refuse the partition. Any thread may call this or `create`.
  std::function<void(const std::string& partition)> admit;
  /// Creates a new file for a partition.
  std::function<std::unique_ptr<storage::Writer>(const std::string& partition)> create;

  /// How workers add files to the target.
  struct Staging {
    /// The staging folder that workers write to. Files that are not adopted are removed with the folder.
    std::string folder;
    /// `admit` is sure to refuse a write to more partitions than this.
    std::size_t most_partitions = 0;
    /// The storage settings with which workers reach the folder.
    Properties stores;
    std::function<void(const std::string& partition, const std::string& path)> adopt;
  };
  /// Null if workers cannot write to this target.
  std::function<Staging()> open_staging;
  /// Whether a layout without keys gets a file even if there are no rows.
  bool needs_file = false;
  /// Set for an Iceberg table, whose layout has no keys. It then chooses the partitions, and creates and describes the
  /// files, in place of `create` and `adopt`.
  iceberg::DataFiles* iceberg = nullptr;
};

/// The error that `Connection::divide` throws for a query that it cannot divide.
Error cannot_divide();

/// Runs one user's queries, one at a time. Calls throw Error.
/// Only `interrupt` may be called from another thread.
class Connection {
 public:
  virtual ~Connection() = default;

  /// Starts the query. The stream must be destroyed before the next call on this connection.
  virtual std::unique_ptr<RowStream> run(Job job) = 0;
  /// The plan's operators as lines of text, with what each scan reads.
  virtual std::vector<std::string> explain(Job job) = 0;

  /// Writes and finishes the files, and returns the number of rows. A partition without rows gets no file.
  virtual std::uint64_t write(Job job, const FileTarget& target) = 0;
  /// Keeps the rows under `id` for the statement's later queries, and returns the row count. The rows may spill.
  virtual std::uint64_t hold(std::int64_t id, Job job) = 0;
  /// Divides the query into tasks for another engine to run. Throws Unsupported unless each task can run alone.
  virtual Stage divide(Job job) = 0;
  /// The type of a column in a file that Dipper wrote. The type must hold no map or union.
  virtual Type stored_type(const FileFormat& format, std::unique_ptr<storage::Reader> file,
                           const std::string& column) = 0;
  /// Calls the format's `columns_in`. After the first call, several threads may call this at once.
  virtual std::vector<Field> columns_in(const FileFormat& format, std::unique_ptr<storage::Reader> file,
                                        const std::string& path) = 0;
  /// Releases the held rows and the last job.
  virtual void finish_statement() = 0;

  virtual void interrupt() = 0;
};

/// A DuckDB instance with Hive's functions and Dipper's scans, and without access to files, extensions or the network.
/// One Database serves every connection, and must outlive them all. Thread-safe.
class Database {
 public:
  struct Options {
    /// 0 means one thread for each core.
    std::size_t threads = 0;
    /// The process's limit, of which the engine takes a share. 0 means most of what the machine or the cgroup has.
    std::uint64_t memory_bytes = 0;
    /// The folder is created when memory runs out, and removed afterwards.
    std::filesystem::path spill_folder;
    /// Whether to charge the engine's allocations to the jobs' accounts. No other thread may be using the engine yet.
    bool charges_accounts = false;
  };

  static std::unique_ptr<Database> open(const Options& options);
  virtual ~Database() = default;

  [[nodiscard]] virtual std::size_t threads() const = 0;
  virtual std::unique_ptr<Connection> connect() = 0;

  /// The limit on the whole process, which leaves room for the program beside the engine's share.
  [[nodiscard]] virtual std::uint64_t memory_limit() const = 0;
  /// Gives the system the pages that the process has freed.
  virtual void return_free_memory() = 0;
  /// Writes up to this many bytes of sorts, joins and held rows to disk, if they are not in use at the moment.
  virtual void spill(std::uint64_t bytes) = 0;
};

}  // namespace dipper::engine

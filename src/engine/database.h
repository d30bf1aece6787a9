#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/tasks/cluster.h"
#include "engine/translation.h"
#include "formats/vectors/column.h"
#include "scan/context.h"

namespace dipper::engine {

class FileFormat;

/// Gives a result's rows as they are pulled. Destroying it stops the query.
class RowStream {
 public:
  virtual ~RowStream() = default;
  /// Empty at the end. The view lives until the next call. Throws Error.
  virtual std::optional<formats::RowsView> next() = 0;
};

/// A query with what its scans share.
struct Job {
  Translation query;
  std::shared_ptr<scan::Context> context;
  /// Runs the optimised plan only after writing it out and reading it back, as another machine would.
  bool copies_plan = false;
  /// Is told how many rows the plan will read at most, before any is. It may wait, or throw Error.
  std::function<void(std::uint64_t rows)> on_planned;
  /// Empty to run it all in this process.
  std::optional<Distribution> distribution;
};

/// Where rows of a layout's columns and keys go.
struct FileTarget {
  const lake::Layout& layout;
  /// Is told a partition's name before its first row is kept, and may refuse it. Any thread may call these.
  std::function<void(const std::string& partition)> admit;
  /// Makes another file for a partition.
  std::function<std::unique_ptr<storage::Writer>(const std::string& partition)> create;

  /// How other machines add files.
  struct Staging {
    /// Where they write. What is not adopted goes with it.
    std::string folder;
    /// `admit` is sure to refuse one of more partitions than this.
    std::size_t most_partitions = 0;
    /// How they reach the folder.
    Properties stores;
    std::function<void(const std::string& partition, const std::string& path)> adopt;
  };
  /// Null if they cannot.
  std::function<Staging()> open_staging;
  /// Whether a layout without keys gets a file even if there are no rows.
  bool needs_file = false;
};

/// Why `Connection::divide` refuses a query.
Error cannot_divide();

/// Runs one user's queries, one at a time. Calls throw Error.
/// Only `interrupt` may be called from another thread.
class Connection {
 public:
  virtual ~Connection() = default;

  /// The stream must be destroyed before the next call.
  virtual std::unique_ptr<RowStream> run(Job job) = 0;
  /// The plan's operators as lines, with what each scan reads.
  virtual std::vector<std::string> explain(Job job) = 0;

  /// Writes and finishes the files, and returns the number of rows. A partition without rows gets no file.
  virtual std::uint64_t write(Job job, const FileTarget& target) = 0;
  /// Keeps the rows under an id for the statement's later queries, and returns their number. They spill if need be.
  virtual std::uint64_t hold(std::int64_t id, Job job) = 0;
  /// Tasks that together give the rows, for another engine to run. Throws Unsupported unless each can run alone.
  virtual Stage divide(Job job) = 0;
  /// The type of a column in a file that Dipper wrote. The type must hold no map or union.
  virtual Type stored_type(const FileFormat& format, std::unique_ptr<storage::Reader> file,
                           const std::string& column) = 0;
  /// Lets go of the held rows and of the last job.
  virtual void finish_statement() = 0;

  virtual void interrupt() = 0;
};

/// DuckDB, closed to files, extensions and the network, with Hive's functions and Dipper's scans. One serves every
/// connection, and must outlive them. Thread-safe.
class Database {
 public:
  struct Options {
    /// 0 for one on each core.
    std::size_t threads = 0;
    /// 0 for most of the machine's memory.
    std::uint64_t memory_bytes = 0;
    /// Made when memory runs out, and removed afterwards.
    std::filesystem::path spill_folder;
  };

  static std::unique_ptr<Database> open(const Options& options);
  virtual ~Database() = default;

  [[nodiscard]] virtual std::size_t threads() const = 0;
  virtual std::unique_ptr<Connection> connect() = 0;
};

}  // namespace dipper::engine

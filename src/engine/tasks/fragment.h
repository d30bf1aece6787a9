#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/tasks/cluster.h"
#include "lake/table.h"
#include "scan/plan.h"

namespace dipper::engine {

/// How a task's output rows are partitioned into buckets.
struct Partitioning {
  std::int64_t exchange = 0;
  std::size_t buckets = 1;
  /// The number of trailing columns that choose the bucket. These columns are left out of the batch.
  std::size_t keys = 0;
  /// Whether every bucket also gets the witnesses: the first row, and the first row whose key is NULL. The witnesses
  /// decide what IN returns for a value that matches nothing.
  bool shares_witnesses = false;
  /// Whether a retried task must produce the same keys, or the same rows if there are no keys.
  bool is_digested = false;
};

/// The plan and the settings that every task of a stage receives.
struct Fragment {
  struct FileScan {
    /// An index into the job's file tables.
    std::size_t index = 0;
    lake::Definition table;
    bool is_exact = false;
    /// The storage settings with which a worker reaches the files.
    Properties stores;
  };

  struct FileOutput {
    lake::Definition table;
    std::string folder;
    std::size_t most_partitions = 0;
    Properties stores;
    /// For an Iceberg table, its metadata. A task then reports one manifest in place of its files.
    std::string iceberg;
  };

  [[nodiscard]] std::string save() const;
  /// Throws Unsupported if another version of Dipper saved the fragment.
  static Fragment load(std::string_view bytes);

  /// The plan, in DuckDB's serialised form.
  std::string plan;
  std::size_t threads = 1;
  std::uint64_t memory_bytes = 0;
  /// The bytes of users' native libraries, by their paths on the driver.
  std::map<std::string, std::string> libraries;
  std::optional<FileScan> scan;
  bool keeps_order = false;

  // A task outputs batches by `partitioning`, files by `output`, or rows of `columns`.
  Partitioning partitioning;
  std::optional<FileOutput> output;
  std::vector<Field> columns;
};

/// One task's share of a scan.
struct TaskSplit {
  [[nodiscard]] std::string save() const;
  static TaskSplit load(std::string_view bytes);

  std::vector<kafka::Split> ranges;
  std::vector<lake::DataFile> files;
  /// An Iceberg table's files in place of `files`, as `iceberg::save_for_worker` gives them.
  std::string iceberg_files;
};

/// Both functions return at least one split, and keep the scan's order. They never cut a file, or a partition in which
/// only each key's last record counts.
std::vector<TaskSplit> split_topic(const scan::Plan& plan, const Distribution& distribution, std::size_t slots);
std::vector<TaskSplit> split_files(const std::vector<lake::DataFile>& files, const Distribution& distribution,
                                   std::size_t slots);

}  // namespace dipper::engine

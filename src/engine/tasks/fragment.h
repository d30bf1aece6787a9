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

/// How a task's rows are dealt into batches.
struct Partitioning {
  std::int64_t exchange = 0;
  std::size_t buckets = 1;
  /// So many of the last columns choose the bucket, and are left out of the batch.
  std::size_t keys = 0;
  /// Whether every bucket also gets the first row, and the first whose key is NULL. Those decide what IN gives for a
  /// value that matches nothing.
  bool shares_witnesses = false;
  /// Whether another attempt must give the same keys, or without keys the same rows.
  bool is_digested = false;
};

/// What all of a stage's tasks are told.
struct Fragment {
  struct FileScan {
    /// Among the job's tables of files.
    std::size_t index = 0;
    lake::Definition table;
    bool is_exact = false;
    /// How the files' stores are reached.
    Properties stores;
  };

  struct FileOutput {
    lake::Definition table;
    std::string folder;
    std::size_t most_partitions = 0;
    Properties stores;
  };

  [[nodiscard]] std::string save() const;
  /// Throws Unsupported if another version of Dipper saved it.
  static Fragment load(std::string_view bytes);

  /// In DuckDB's own form.
  std::string plan;
  std::size_t threads = 1;
  std::uint64_t memory_bytes = 0;
  /// The bytes of users' native libraries, by their paths on the driver.
  std::map<std::string, std::string> libraries;
  std::optional<FileScan> scan;
  bool keeps_order = false;

  // A task gives batches, files, or these columns.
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
};

/// These give at least one split, and keep the order. A file is not cut, nor a partition in which only each key's last
/// record counts.
std::vector<TaskSplit> split_topic(const scan::Plan& plan, const Distribution& distribution, std::size_t slots);
std::vector<TaskSplit> split_files(const std::vector<lake::DataFile>& files, const Distribution& distribution,
                                   std::size_t slots);

}  // namespace dipper::engine

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lake/layout.h"
#include "lake/snapshot.h"

namespace dipper::lake {

class FileEntry;
class FileIndex;

/// A partition and its folder. A table without partition keys has one partition, whose name is empty.
struct Partition {
  std::string name;
  std::string folder;

  bool operator==(const Partition&) const = default;
};

struct DataFile {
  File file;
  std::shared_ptr<const Partition> partition;
  /// Distinguishes the file from the table's other files within one statement.
  std::int64_t id = 0;
  /// What the table's index records about the file. Null for a file that was found in a folder.
  std::shared_ptr<const FileEntry> entry;
};

/// Counters of a statement's file scans.
struct Counters {
  std::atomic<std::uint64_t> files_read = 0;
  /// Of ORC files only.
  std::atomic<std::uint64_t> row_groups_read = 0;
  std::atomic<std::uint64_t> bad_records = 0;
};

/// A table as one statement reads it. A folder is listed when a scan first needs it, and only once. Thread-safe.
class Table {
 public:
  /// Returns the registered partitions. May leave out partitions that fail the filter.
  using Partitions = std::function<std::vector<Partition>(const catalog::PartitionFilter&)>;
  /// Returns a listing for each of one or more partitions, with the files that hold the table's rows.
  using Lister = std::function<std::vector<Listing>(std::span<const Partition>)>;

  Table(std::shared_ptr<const Layout> layout, Partitions partitions, Lister list,
        std::shared_ptr<const Snapshot> snapshot, std::shared_ptr<Counters> counters, NoticeSink notice,
        bool is_private);
  /// A table whose files an index names, as Iceberg's manifests do. It has one partition, and takes no lease.
  Table(std::shared_ptr<const Layout> layout, std::shared_ptr<const FileIndex> index,
        std::shared_ptr<Counters> counters, NoticeSink notice, bool is_private);
  /// A worker's view of some files of a snapshot that another process holds. The storage must outlive the table.
  static std::shared_ptr<const Table> on_worker(std::shared_ptr<const Layout> layout,
                                                const std::vector<DataFile>& files, bool is_exact,
                                                storage::Storage& storage, std::shared_ptr<Counters> counters,
                                                NoticeSink notice);

  /// Whether only this machine can read the table's files.
  [[nodiscard]] bool is_private() const { return is_private_; }
  [[nodiscard]] const Layout& layout() const { return *layout_; }
  /// Null for a table whose files are found in folders.
  [[nodiscard]] const FileIndex* index() const { return index_.get(); }
  [[nodiscard]] Counters& counters() const { return *counters_; }
  [[nodiscard]] std::vector<Partition> partitions(const catalog::PartitionFilter& filter = {}) const {
    return partitions_(filter);
  }
  /// The storage settings with which a worker reads `files`. The settings hold secrets.
  [[nodiscard]] Properties carried_settings(const std::vector<DataFile>& files) const;

  /// Lists the partitions' files, without the empty files.
  [[nodiscard]] std::vector<DataFile> files(std::span<const Partition> partitions) const;
  /// The files with these ids, among the files listed so far.
  [[nodiscard]] std::vector<DataFile> files_with(std::vector<std::int64_t> ids) const;
  [[nodiscard]] std::unique_ptr<storage::Reader> open(const DataFile& file) const;
  /// Gives a notice about a file's contents. Only a table's first remark is shown, since its files tend to be alike.
  void remark_on(const DataFile& file, std::string_view remark) const;

  /// The same table restricted to `files`, for a statement that replaces them. With `is_exact`, reading a file fails if
  /// the table's columns cannot hold all of the file's data.
  [[nodiscard]] std::shared_ptr<const Table> only(const std::vector<DataFile>& files, bool is_exact) const;
  [[nodiscard]] bool is_exact() const { return is_exact_; }

 private:
  std::shared_ptr<const Layout> layout_;
  Partitions partitions_;
  Lister list_;
  std::shared_ptr<const FileIndex> index_;
  // On a worker, `snapshot_` is null and only `storage_` is set.
  std::shared_ptr<const Snapshot> snapshot_;
  storage::Storage* storage_ = nullptr;
  std::shared_ptr<Counters> counters_;
  NoticeSink notice_;
  bool is_private_;
  bool is_exact_ = false;

  mutable std::atomic_flag remarked_;
  mutable std::mutex mutex_;
  /// The files listed so far, by partition name.
  mutable std::map<std::string, std::vector<DataFile>> listed_;
  mutable std::int64_t next_id_ = 0;
};

}  // namespace dipper::lake

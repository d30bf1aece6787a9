#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "iceberg/manifest.h"

namespace dipper::iceberg {

/// The size at which a writer begins another data file. Throws InvalidArgument.
std::uint64_t target_file_bytes(const TableMetadata& table);

/// Removes files that no snapshot names. A failure is ignored, since such a file only takes up room.
void discard_files(storage::Storage& storage, std::span<const std::string> locations);

/// Names, creates and lists the data files of one write, which have the table's current schema and spec. The destructor
/// removes the files that have not been handed on. The storage must outlive the object. Calls throw Error.
class DataFiles {
 public:
  struct NewFile {
    /// Has its location and partition.
    ContentFile file;
    std::unique_ptr<storage::Writer> writer;
  };

  /// A worker passes the folder from the driver's `open_staging`, and writes all of its files there.
  DataFiles(storage::Storage& storage, MetadataPtr table, const std::string& staging_folder = {});
  DataFiles(const DataFiles&) = delete;
  DataFiles& operator=(const DataFiles&) = delete;
  ~DataFiles();

  [[nodiscard]] const TableMetadata& table() const { return *table_; }
  [[nodiscard]] storage::Storage& storage() const { return storage_; }
  /// Puts the tag and a hyphen before the name of each file. Call first.
  void tag(const std::string& tag) { id_.insert(0, tag.empty() ? tag : tag + "-"); }

  /// Throws LimitExceeded once the write has too many partitions, before most of them have a file. Thread-safe.
  void admit(const std::string& partition);
  /// These two are thread-safe. `add` takes a file from `create` that has been finished and described.
  NewFile create(PartitionValues partition);
  void add(ContentFile file);
  /// Hands on the files, once they would survive a power cut. Call last.
  std::vector<ContentFile> take();

  /// The metadata that a worker needs, as JSON.
  [[nodiscard]] std::string workers_metadata() const;
  /// Makes a folder for workers' files, and returns its path. The files that are adopted stay there.
  std::string open_staging();
  /// On a worker: hands on the files, and returns the location of a manifest that lists them. Empty if there are none.
  std::string report();
  void adopt(const std::string& report);

 private:
  [[nodiscard]] std::string folder_of(const PartitionValues& partition) const;

  storage::Storage& storage_;
  MetadataPtr table_;
  std::string id_;
  /// On a worker, the name of the staging folder. On the driver, that folder's path.
  std::string staging_name_;
  std::string staging_path_;

  std::mutex mutex_;
  std::set<std::string> partitions_;
  std::vector<std::string> created_;
  std::vector<ContentFile> finished_;
};

}  // namespace dipper::iceberg

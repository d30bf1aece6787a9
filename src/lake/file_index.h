#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lake/table.h"

namespace dipper::lake {

/// What an index records about one file.
class FileEntry {
 public:
  virtual ~FileEntry() = default;
};

/// Names a table's files in place of a listing of folders. The files never change. Calls throw Error. Thread-safe.
class FileIndex {
 public:
  virtual ~FileIndex() = default;

  [[nodiscard]] virtual std::vector<DataFile> files() const = 0;
  /// The files with these ids, among those that have been named so far. The ids are sorted.
  [[nodiscard]] virtual std::vector<DataFile> files_with(std::span<const std::int64_t> ids) const = 0;
  /// An index of only these files, which this index has named.
  [[nodiscard]] virtual std::shared_ptr<const FileIndex> only(const std::vector<DataFile>& files) const = 0;
  [[nodiscard]] virtual std::unique_ptr<storage::Reader> open(const DataFile& file) const = 0;
  /// The storage settings with which a worker reads the files. The settings hold secrets.
  [[nodiscard]] virtual Properties carried_settings(const std::vector<DataFile>& files) const = 0;
};

}  // namespace dipper::lake

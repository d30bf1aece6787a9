#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "catalog/catalog.h"
#include "common/os/file_lock.h"
#include "lake/lake.h"

namespace dipper::execution {

/// One session's temporary tables: a catalog in memory, and a private folder that the destructor removes.
class TemporaryTables {
 public:
  /// Relative to the home folder.
  static constexpr const char* kDefaultFolder = "scratch";

  /// Creates the private folder in `parent`, and calls `sweep` on `parent`. Throws Storage.
  explicit TemporaryTables(const std::filesystem::path& parent);
  TemporaryTables(const TemporaryTables&) = delete;
  TemporaryTables& operator=(const TemporaryTables&) = delete;
  ~TemporaryTables();

  /// Removes the folders that killed processes left.
  static void sweep(const std::filesystem::path& parent);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// A folder that no other table has had.
  std::string new_table_folder() { return folder_ + "/" + std::to_string(++tables_); }
  catalog::Catalog& catalog() { return *catalog_; }
  lake::Lake& lake() { return lake_; }

 private:
  std::optional<LockedFile> owner_;
  std::string folder_;
  std::unique_ptr<catalog::Catalog> catalog_;
  lake::Lake lake_;
  std::atomic<int> tables_ = 0;
};

}  // namespace dipper::execution

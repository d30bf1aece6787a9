#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "catalog/home.h"

namespace dipper::execution {

/// A catalog with its locks and indexes. The home folder has one local catalog, and Dipper's records about a
/// metastore's tables are in a second, so that names, grants and pipes never mix between the two. Thread-safe.
struct LocalCatalog {
  /// Throws Storage.
  LocalCatalog(const std::filesystem::path& home, std::filesystem::path own)
      : folder(std::move(own)), catalog(catalog::open_sqlite_catalog(folder / "catalog.db", home)) {}

  std::filesystem::path folder;
  std::unique_ptr<catalog::Home> catalog;
  /// Whether this process has settled the commits that killed processes left.
  std::atomic_flag is_recovered;
};

}  // namespace dipper::execution

#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "catalog/home.h"

namespace dipper::execution {

/// A catalog, with the locks and the indexes that go with it. The home folder is one. What Dipper keeps about a
/// metastore's tables is another, so that no name, grant or pipe of the one is taken for the other's. Thread-safe.
struct LocalCatalog {
  /// Throws Storage.
  LocalCatalog(const std::filesystem::path& home, std::filesystem::path own)
      : folder(std::move(own)), catalog(catalog::open_sqlite_catalog(folder / "catalog.db", home)) {}

  std::filesystem::path folder;
  std::unique_ptr<catalog::Home> catalog;
  /// Whether this process has settled what killed ones left.
  std::atomic_flag is_recovered;
};

}  // namespace dipper::execution

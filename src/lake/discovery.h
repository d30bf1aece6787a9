#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/cancellation.h"
#include "common/types/type.h"
#include "storage/storage.h"

namespace dipper::lake {

/// What MSCK finds in a table's folder.
struct Discovery {
  struct Found {
    /// The keys' values as the folder names spell them, unescaped.
    std::vector<std::string> values;
    std::string folder;
  };

  std::vector<Found> partitions;
  /// A message for each file or folder that belongs to no partition.
  std::vector<std::string> faults;
};

/// Finds partitions by descending one folder level for each key. Throws Storage.
Discovery discover_partitions(storage::Storage& storage, const std::string& location, std::span<const Field> keys,
                              const Cancellation& cancellation);

}  // namespace dipper::lake

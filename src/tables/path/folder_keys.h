#pragma once

#include <string>
#include <vector>

#include "common/types/type.h"

namespace dipper::tables {

/// The partition keys that some files' `k=v` folders give.
struct FolderKeys {
  /// `folders` has, for each file, the names of its `k=v` folders. A key is a BIGINT, DATE, TIMESTAMP or BOOLEAN if
  /// every value is one in its usual spelling, and otherwise a STRING.
  explicit FolderKeys(const std::vector<std::vector<std::string>>& folders);

  std::vector<Field> keys;
  /// For each file, the name of its partition. A file outside a key's folders is in the default partition.
  std::vector<std::string> partitions;
};

}  // namespace dipper::tables

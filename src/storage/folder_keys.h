#pragma once

#include <memory>
#include <string>
#include <vector>

#include "net/aws/keys.h"
#include "storage/storage.h"

namespace dipper::storage {

/// Keys that serve only one folder in S3, such as those that a catalog vends for a table.
struct FolderKeys {
  std::string folder;
  /// Settings that take the place of the bucket's, by their names after `fs.s3a.`.
  Properties options;
  net::aws::KeySource keys;
};

/// As `open_storage`, but a path within some of the folders is reached with the keys of the innermost one. `carry`
/// gives a worker the keys of the folders, in settings that apply to no other path.
std::unique_ptr<Storage> open_storage(Properties settings, const std::vector<FolderKeys>& folders,
                                      const Cancellation& cancellation);

}  // namespace dipper::storage

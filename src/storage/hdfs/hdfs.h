#pragma once

#include <memory>

#include "storage/remote.h"

namespace dipper::storage {

/// Throws InvalidArgument if the settings are invalid.
std::shared_ptr<Storage> hdfs_cluster(const Reach& reach);

}  // namespace dipper::storage

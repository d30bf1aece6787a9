#pragma once

#include <memory>

#include "storage/remote.h"

namespace dipper::storage {

/// Throws InvalidArgument if the settings are invalid.
std::shared_ptr<Storage> s3_bucket(const Reach& reach);

}  // namespace dipper::storage

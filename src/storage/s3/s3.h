#pragma once

#include <memory>

#include "net/aws/keys.h"
#include "storage/remote.h"

namespace dipper::storage {

/// `lent` takes the place of the keys that the settings lead to. Throws InvalidArgument if the settings are invalid.
std::shared_ptr<Storage> s3_bucket(const Reach& reach, net::aws::KeySource lent = nullptr);

}  // namespace dipper::storage

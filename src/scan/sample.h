#pragma once

#include <memory>
#include <string>
#include <vector>

#include "scan/snapshot.h"

namespace dipper::scan {

/// Some of the newest and oldest values of up to 32 partitions, without the empty ones. The newest come first.
std::vector<std::string> sample_values(const std::shared_ptr<kafka::Cluster>& cluster, const Snapshot& snapshot,
                                       const Cancellation& cancellation);

}  // namespace dipper::scan

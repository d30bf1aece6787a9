#pragma once

#include <memory>
#include <string>
#include <vector>

#include "scan/snapshot.h"

namespace dipper::scan {

/// Samples the newest and oldest values of up to 32 partitions, and skips empty values. The newest come first.
std::vector<std::string> sample_values(const std::shared_ptr<kafka::Cluster>& cluster, const Snapshot& snapshot,
                                       const Cancellation& cancellation);

}  // namespace dipper::scan

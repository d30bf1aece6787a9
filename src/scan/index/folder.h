#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "scan/index/file.h"
#include "scan/index/index.h"

namespace dipper::scan {

/// An index's files for some partitions, classified by whether they describe a snapshot's records.
struct IndexFolder {
  /// Asks the brokers for the last record of each partition's files. `ranges` only selects the partitions.
  IndexFolder(const Index& index, const Table& table, const Snapshot& snapshot, const std::vector<kafka::Split>& ranges,
              Context& context);

  std::vector<std::unique_ptr<IndexFile>> usable;
  /// The number of files built for another identity, or from records that have since been replaced.
  std::size_t stale = 0;
  /// The name and the fault of each file that is damaged or from a later release.
  std::vector<std::string> damage;
};

}  // namespace dipper::scan

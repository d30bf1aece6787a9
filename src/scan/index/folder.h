#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "scan/index/file.h"
#include "scan/index/index.h"

namespace dipper::scan {

/// An index's files for some partitions, sorted by whether they describe a snapshot's records.
struct IndexFolder {
  /// It asks the brokers for the last record of each partition's files. The ranges only name the partitions.
  IndexFolder(const Index& index, const Table& table, const Snapshot& snapshot, const std::vector<kafka::Split>& ranges,
              Context& context);

  std::vector<std::unique_ptr<IndexFile>> usable;
  /// Made for another identity, or from records that others have replaced.
  std::size_t stale = 0;
  /// For each file that is damaged or of a later release, its name and why.
  std::vector<std::string> damage;
};

}  // namespace dipper::scan

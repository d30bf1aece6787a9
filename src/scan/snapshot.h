#pragma once

#include <vector>

#include "common/cancellation.h"
#include "common/config/properties.h"
#include "kafka/cluster.h"
#include "kafka/record.h"

namespace dipper::scan {

/// The part of a topic that a statement may read. Records that arrive later lie outside the snapshot.
struct Snapshot {
  kafka::TopicInfo info;
  /// The offsets of each partition, in the order of `info`'s partitions.
  std::vector<kafka::Split> logs;

  /// Fixes each partition's start and end now. Gives a notice if an open transaction holds an end back.
  static Snapshot take(kafka::Cluster& cluster, const std::string& topic, const Cancellation& cancellation,
                       const NoticeSink& notice);
};

}  // namespace dipper::scan

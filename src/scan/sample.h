#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/schema/frame.h"
#include "kafka/reader.h"
#include "scan/snapshot.h"
#include "scan/unwrapper.h"

namespace dipper::scan {

/// Some records' keys and values as decoders take them, the newest first. Empty ones are left out.
struct Sample {
  std::vector<std::string> keys;
  std::vector<std::string> values;
  /// Whether the topic had no other records.
  bool is_whole = true;
};

/// Samples the newest and oldest records of up to 32 partitions.
Sample take_sample(const std::shared_ptr<kafka::Cluster>& cluster, const Snapshot& snapshot, bool has_registry,
                   const Cancellation& cancellation);

/// Gives `take` the values of the topic's records, or of the newest of each partition if it has more than a million or
/// 256 MB of them. Returns whether those were all. `frame` is the one that the values have.
bool survey_values(const std::shared_ptr<kafka::Cluster>& cluster, const Snapshot& snapshot, formats::Frame frame,
                   const Cancellation& cancellation, const std::function<void(std::string_view)>& take);

/// Gives `take` each value in the ranges, as the wrapping's format would get it.
void read_values(const kafka::ReaderSource& source, std::span<const kafka::Split> ranges, const Wrapping& wrapping,
                 const std::function<void(std::string_view)>& take);

}  // namespace dipper::scan

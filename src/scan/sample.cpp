#include "scan/sample.h"

#include <algorithm>

#include "kafka/reader.h"

namespace dipper::scan {
namespace {

constexpr std::size_t kSampledPartitions = 32;
/// From each end of a partition.
constexpr std::int64_t kSampledRecords = 100;
constexpr std::size_t kSampledBytes = std::size_t{512} << 10;

void sample_split(kafka::Reader& reader, const kafka::Split& split, const Cancellation& cancellation,
                  std::vector<std::string>& values) {
  std::vector<kafka::Record> records(kSampledRecords);
  std::size_t bytes = 0;
  reader.start(split);
  for (std::span<kafka::Record> room(records); !room.empty() && bytes < kSampledBytes;) {
    const std::size_t count = kafka::read_waiting(reader, room, cancellation);
    if (count == 0) return;
    for (const kafka::Record& record : room.first(count)) {
      if (record.value && !record.value->empty() && bytes < kSampledBytes) {
        bytes += values.emplace_back(*record.value).size();
      }
    }
    room = room.subspan(count);
  }
}

}  // namespace

std::vector<std::string> sample_values(const std::shared_ptr<kafka::Cluster>& cluster, const Snapshot& snapshot,
                                       const Cancellation& cancellation) {
  std::vector<kafka::Split> logs = snapshot.logs;
  std::erase_if(logs, [](const kafka::Split& log) { return log.offsets.empty(); });
  const std::size_t count = std::min(logs.size(), kSampledPartitions);
  const std::unique_ptr<kafka::Reader> reader = kafka::make_reader({cluster, snapshot.info, &cancellation});
  std::vector<std::string> values;
  for (const bool newest : {true, false}) {
    for (std::size_t index = 0; index < count; ++index) {
      kafka::Split split = logs[index * logs.size() / count];
      (newest ? split.offsets.begin : split.offsets.end) =
          std::max(split.offsets.begin, split.offsets.end - kSampledRecords);
      if (!split.offsets.empty()) sample_split(*reader, split, cancellation, values);
    }
  }
  return values;
}

}  // namespace dipper::scan

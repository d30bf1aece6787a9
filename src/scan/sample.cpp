#include "scan/sample.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "common/os/parallel.h"
#include "kafka/reader.h"

namespace dipper::scan {
namespace {

constexpr std::size_t kSampledPartitions = 32;
/// From each end of a partition.
constexpr std::int64_t kSampledRecords = 100;
constexpr std::size_t kSampledBytes = std::size_t{512} << 10;
/// Each costs a connection, which the scan then takes over.
constexpr std::size_t kReaders = 2;

std::vector<std::string> sample_split(kafka::Reader& reader, kafka::Split rest, const Cancellation& cancellation) {
  std::vector<kafka::Record> records(kSampledRecords);
  std::span<kafka::Record> room(records);
  std::vector<std::string> values;
  std::size_t bytes = 0;
  // A reader fetches ahead within its split, so it gets no more than is likely to do. Compaction can leave gaps.
  for (std::int64_t size = kSampledRecords; !rest.offsets.empty() && !room.empty() && bytes < kSampledBytes;) {
    const std::int64_t begin =
        std::exchange(rest.offsets.begin, rest.offsets.begin + std::min(size, rest.offsets.size()));
    size = rest.offsets.size();
    reader.start({rest.partition, {begin, rest.offsets.begin}});
    while (const std::size_t count =
               room.empty() || bytes >= kSampledBytes ? 0 : kafka::read_waiting(reader, room, cancellation)) {
      for (const kafka::Record& record : room.first(count)) {
        if (record.value && !record.value->empty() && bytes < kSampledBytes) {
          bytes += values.emplace_back(*record.value).size();
        }
      }
      room = room.subspan(count);
    }
  }
  return values;
}

}  // namespace

std::vector<std::string> sample_values(const std::shared_ptr<kafka::Cluster>& cluster, const Snapshot& snapshot,
                                       const Cancellation& cancellation) {
  std::vector<kafka::Split> logs = snapshot.logs;
  std::erase_if(logs, [](const kafka::Split& log) { return log.offsets.empty(); });
  const std::size_t count = std::min(logs.size(), kSampledPartitions);
  std::vector<kafka::Split> ends;
  for (const bool newest : {true, false}) {
    for (std::size_t index = 0; index < count; ++index) {
      kafka::Split split = logs[index * logs.size() / count];
      (newest ? split.offsets.begin : split.offsets.end) =
          std::max(split.offsets.begin, split.offsets.end - kSampledRecords);
      if (!split.offsets.empty()) ends.push_back(split);
    }
  }
  std::vector<std::vector<std::string>> found(ends.size());
  const std::size_t readers = std::min(kReaders, ends.size());
  in_parallel(readers, readers, [&](std::size_t first) {
    const std::unique_ptr<kafka::Reader> reader = kafka::make_reader({cluster, snapshot.info, &cancellation});
    for (std::size_t end = first; end < ends.size(); end += readers) {
      found[end] = sample_split(*reader, ends[end], cancellation);
    }
  });
  std::vector<std::string> values;
  for (std::vector<std::string>& some : found) std::ranges::move(some, std::back_inserter(values));
  return values;
}

}  // namespace dipper::scan

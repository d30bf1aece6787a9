#include "scan/sample.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "common/os/parallel.h"
#include "kafka/reader.h"
#include "scan/pruning.h"
#include "scan/unwrapper.h"

namespace dipper::scan {
namespace {

constexpr std::size_t kSampledPartitions = 32;
/// From each end of a partition.
constexpr std::int64_t kSampledRecords = 100;
constexpr std::size_t kSampledBytes = std::size_t{512} << 10;
/// Each costs a connection, which the scan then takes over.
constexpr std::size_t kReaders = 2;
constexpr std::int64_t kSurveyedOffsets = 1'000'000;
constexpr std::size_t kSurveyedBytes = std::size_t{256} << 20;

/// Gives `take` the split's records while it returns true. Returns whether it took them all.
template <typename Take>
bool take_records(kafka::Reader& reader, const kafka::Split& split, const Cancellation& cancellation, Take take) {
  std::vector<kafka::Record> records(kSampledRecords);
  reader.start(split);
  while (const std::size_t count = kafka::read_waiting(reader, records, cancellation)) {
    cancellation.check();
    if (!std::ranges::all_of(std::span(records).first(count), take)) return false;
  }
  return true;
}

Sample sample_split(kafka::Reader& reader, kafka::Split rest, bool has_registry, const Cancellation& cancellation) {
  Sample sample;
  std::int64_t count = 0;
  std::size_t bytes = 0;
  const auto has_room = [&] { return count < kSampledRecords && bytes < kSampledBytes; };
  const auto take = [&](const kafka::Record& record) {
    if (!has_room()) return false;
    ++count;
    for (const Part part : {Part::Key, Part::Value}) {
      if (part_of(record, part).value_or("").empty()) continue;
      bytes +=
          (part == Part::Key ? sample.keys : sample.values).emplace_back(unwrapped(record, part, has_registry)).size();
    }
    return true;
  };
  // A reader fetches ahead within its split, so it gets no more than is likely to do. Compaction can leave gaps.
  for (std::int64_t size = kSampledRecords; !rest.offsets.empty() && has_room();) {
    const std::int64_t begin =
        std::exchange(rest.offsets.begin, rest.offsets.begin + std::min(size, rest.offsets.size()));
    size = rest.offsets.size();
    sample.is_whole = take_records(reader, {rest.partition, {begin, rest.offsets.begin}}, cancellation, take);
  }
  sample.is_whole = sample.is_whole && rest.offsets.empty();
  return sample;
}

/// Returns the size of what `take` got.
std::size_t take_value(Unwrapper& unwrapper, const kafka::Record& record,
                       const std::function<void(std::string_view)>& take) {
  std::string_view value;
  try {
    if (record.value) take(value = unwrapper.unwrap(*record.value, record));
  } catch (const formats::BadValue&) {  // NOLINT(bugprone-empty-catch): the scan reports the record.
  }
  return value.size();
}

std::vector<kafka::Split> filled_logs(const Snapshot& snapshot) {
  std::vector<kafka::Split> logs = snapshot.logs;
  std::erase_if(logs, [](const kafka::Split& log) { return log.offsets.empty(); });
  return logs;
}

}  // namespace

Sample take_sample(const std::shared_ptr<kafka::Cluster>& cluster, const Snapshot& snapshot, bool has_registry,
                   const Cancellation& cancellation) {
  const std::vector<kafka::Split> logs = filled_logs(snapshot);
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
  std::vector<Sample> found(ends.size());
  const std::size_t readers = std::min(kReaders, ends.size());
  in_parallel(readers, readers, [&](std::size_t first) {
    const std::unique_ptr<kafka::Reader> reader = kafka::make_reader({cluster, snapshot.info, &cancellation});
    for (std::size_t end = first; end < ends.size(); end += readers) {
      found[end] = sample_split(*reader, ends[end], has_registry, cancellation);
    }
  });
  Sample sample{.is_whole = count == logs.size()};
  for (Sample& some : found) {
    std::ranges::move(some.keys, std::back_inserter(sample.keys));
    std::ranges::move(some.values, std::back_inserter(sample.values));
    sample.is_whole = sample.is_whole && some.is_whole;
  }
  return sample;
}

bool survey_values(const std::shared_ptr<kafka::Cluster>& cluster, const Snapshot& snapshot, formats::Frame frame,
                   const Cancellation& cancellation, const std::function<void(std::string_view)>& take) {
  std::vector<kafka::Split> logs = filled_logs(snapshot);
  // What the smaller partitions leave of their shares goes to the larger.
  std::ranges::sort(logs, {}, [](const kafka::Split& log) { return log.offsets.size(); });
  const std::unique_ptr<kafka::Reader> reader = kafka::make_reader({cluster, snapshot.info, &cancellation});
  Unwrapper unwrapper({.frame = frame, .may_be_gzip = true});
  std::int64_t offsets_left = kSurveyedOffsets;
  std::size_t bytes = 0;
  bool is_whole = total_offsets(logs) <= kSurveyedOffsets;
  for (auto logs_left = std::ssize(logs); kafka::Split& log : logs) {
    log.offsets.begin = std::max(log.offsets.begin, log.offsets.end - (offsets_left / logs_left));
    offsets_left -= log.offsets.size();
    const std::size_t most_bytes = bytes + ((kSurveyedBytes - std::min(bytes, kSurveyedBytes)) / logs_left--);
    const auto take_next = [&](const kafka::Record& record) {
      bytes += std::max(record.size(), take_value(unwrapper, record, take));
      return bytes <= most_bytes;
    };
    is_whole = take_records(*reader, log, cancellation, take_next) && is_whole;
  }
  return is_whole;
}

void read_values(const kafka::ReaderSource& source, std::span<const kafka::Split> ranges, const Wrapping& wrapping,
                 const std::function<void(std::string_view)>& take) {
  const std::unique_ptr<kafka::Reader> reader = kafka::make_reader(source);
  Unwrapper unwrapper(wrapping);
  for (const kafka::Split& range : ranges) {
    take_records(*reader, range, *source.cancellation, [&](const kafka::Record& record) {
      take_value(unwrapper, record, take);
      return true;
    });
  }
}

}  // namespace dipper::scan

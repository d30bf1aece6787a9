#include "scan/log_history.h"

#include <xxhash.h>

#include <algorithm>

#include "common/os/parallel.h"

namespace dipper::scan {
namespace {

bool contradicts(const RecordMark& now, const RecordMark& before) {
  const bool has_epochs = now.leader_epoch >= 0 && before.leader_epoch >= 0;
  if (now.offset == before.offset) {
    return now.digest != before.digest || (has_epochs && now.leader_epoch != before.leader_epoch);
  }
  return now.offset > before.offset || (has_epochs && now.leader_epoch > before.leader_epoch);
}

}  // namespace

RecordMark mark_of(const kafka::Record& record) {
  auto digest = static_cast<std::uint64_t>(record.timestamp);
  for (const std::string_view part : {record.key.value_or(""), record.value.value_or("")}) {
    digest = XXH3_64bits_withSeed(part.data(), part.size(), digest);
  }
  return {record.offset, record.leader_epoch, digest};
}

std::vector<RecordMark> last_marks(const kafka::ReaderSource& source, std::span<const kafka::Split> splits) {
  // Each lane may have to log in, which costs more than several fetches.
  constexpr std::size_t kSplitsPerLane = 8;
  constexpr std::size_t kMostLanes = 8;
  const std::size_t lanes = std::min((splits.size() + kSplitsPerLane - 1) / kSplitsPerLane, kMostLanes);
  std::vector<RecordMark> marks(splits.size());
  in_parallel(lanes, lanes, [&](std::size_t lane) {
    const std::unique_ptr<kafka::Reader> reader = kafka::make_reader(source);
    for (std::size_t index = lane; index < splits.size(); index += lanes) {
      kafka::read_to_last(*reader, splits[index], *source.cancellation,
                          [&](const kafka::Record& record) { marks[index] = mark_of(record); });
    }
  });
  return marks;
}

std::vector<std::int32_t> diverged(const kafka::ReaderSource& source, const Snapshot& snapshot,
                                   std::span<const Bookmark> bookmarks) {
  std::vector<kafka::Split> read;
  for (const auto& [partition, end, last] : bookmarks) {
    const std::int64_t begin = snapshot.logs.at(partition).offsets.begin;
    read.push_back({partition, {last.offset < 0 ? end : begin, end}});
  }
  std::vector<std::int32_t> partitions;
  std::optional<Properties> settings;
  const std::vector<RecordMark> marks = last_marks(source, read);
  for (std::size_t index = 0; index < marks.size(); ++index) {
    const RecordMark& before = bookmarks[index].last;
    const bool has_vanished = marks[index].offset < before.offset && before.offset >= read[index].offsets.begin;
    if (has_vanished && !settings) {
      settings = source.cluster->topic_settings(source.info.topic.name, *source.cancellation);
    }
    if (contradicts(marks[index], before) || (has_vanished && !kafka::is_compacted(settings.value()).value_or(true))) {
      partitions.push_back(bookmarks[index].partition);
    }
  }
  return partitions;
}

std::optional<kafka::Split> first_compacted(kafka::ReaderSource source, std::span<const kafka::Split> splits) {
  source.needs = {.detail = kafka::Needs::Detail::Count};
  const std::unique_ptr<kafka::Reader> reader = kafka::make_reader(source);
  std::vector<kafka::Record> records(1024);
  for (const kafka::Split& split : splits) {
    reader->start(split);
    while (kafka::read_waiting(*reader, records, *source.cancellation) > 0) continue;
    if (reader->take_work().offsets_held < split.offsets.size()) return split;
  }
  return std::nullopt;
}

}  // namespace dipper::scan

#include "scan/broker_time_index.h"

#include <algorithm>
#include <array>

namespace dipper::scan {

BrokerTimeIndex::BrokerTimeIndex(std::shared_ptr<kafka::Cluster> cluster, const Snapshot& snapshot,
                                 const Cancellation& cancellation)
    : source_{std::move(cluster), snapshot.info, &cancellation}, snapshot_(snapshot) {}

std::int64_t BrokerTimeIndex::start_of(std::int32_t partition, std::int64_t time) {
  constexpr std::size_t kMaxLookUps = 64;
  // Brokers read negative times as commands, and a record without a timestamp has -1.
  if (time <= 0 || (answers_.size() >= kMaxLookUps && !answers_.contains(time))) return 0;
  if (const auto offset = look_up(partition, time).offset) return *offset;
  if (log_of(partition).empty()) return INT64_MAX;
  // A broker searches only the first segment that reaches the time. If retention or compaction has removed that record,
  // it answers "none" although a later segment may hold one.
  const kafka::FoundOffset& latest = look_up(partition, kafka::Cluster::kLatestTimestamp);
  return latest.offset && latest.timestamp < time ? INT64_MAX : 0;
}

std::int64_t BrokerTimeIndex::first_at(std::int32_t partition, std::int64_t time) {
  const kafka::OffsetRange log = log_of(partition);
  const std::int64_t start = std::clamp(start_of(partition, time), log.begin, log.end);
  if (time <= 0 || start > log.begin) return start;
  std::array<kafka::Record, 64> records;
  reader().start({partition, log});
  while (const std::size_t count = kafka::read_waiting(reader(), records, *source_.cancellation)) {
    for (const kafka::Record& record : std::span(records).first(count)) {
      if (record.timestamp >= time) return record.offset;
    }
  }
  return log.end;
}

std::optional<std::int64_t> BrokerTimeIndex::end_before(std::int32_t partition, std::int64_t time) {
  // A user who may not see the setting gets the safe answer.
  if (!broker_stamps_) {
    broker_stamps_ = find_property(source_.cluster->topic_settings(source_.info.topic.name, *source_.cancellation),
                                   "message.timestamp.type") == "LogAppendTime";
  }
  if (!*broker_stamps_) return std::nullopt;
  const kafka::OffsetRange log = log_of(partition);
  const std::int64_t start = std::max(start_of(partition, time), log.begin);
  // Each leader stamps by its own clock, so times rise only within an epoch. An epoch is late enough if its first
  // record is. That also shows whether the topic took its producers' times before it was set to take the broker's.
  std::int64_t end = log.end;
  while (const std::optional<kafka::Record> first = first_of_last_epoch({partition, {start, end}})) {
    if (!first->stamped_by_broker || first->timestamp < time) return end < log.end ? std::optional(end) : std::nullopt;
    end = first->offset;
  }
  return std::min(start, log.end);
}

const kafka::FoundOffset& BrokerTimeIndex::look_up(std::int32_t partition, std::int64_t time) {
  if (!answers_.contains(time)) {
    std::vector<std::int32_t> partitions;
    for (const kafka::Split& log : snapshot_.logs) partitions.push_back(log.partition);
    answers_[time] = source_.cluster->find_offsets(source_.info.topic.name, partitions, time,
                                                   kafka::Isolation::ReadUncommitted, *source_.cancellation);
  }
  return answers_.at(time).at(partition);
}

std::optional<kafka::Record> BrokerTimeIndex::first_of(const kafka::Split& split) {
  std::array<kafka::Record, 1> first;
  // A new reader fetches little.
  const std::unique_ptr<kafka::Reader> own = kafka::make_reader(source_);
  own->start(split);
  if (kafka::read_waiting(*own, first, *source_.cancellation) == 0) return std::nullopt;
  return kafka::Record{first[0].offset, first[0].timestamp, first[0].stamped_by_broker, first[0].leader_epoch};
}

std::optional<kafka::Record> BrokerTimeIndex::first_of_last_epoch(const kafka::Split& split) {
  std::optional<kafka::Record> found = split.offsets.empty() ? std::nullopt : first_of(split);
  if (!found) return found;
  std::int32_t epoch = 0;
  kafka::read_to_last(reader(), split, *source_.cancellation,
                      [&](const kafka::Record& record) { epoch = record.leader_epoch; });
  if (found->leader_epoch == epoch) return found;
  // Epochs never fall, so bisection finds where the last begins.
  for (kafka::OffsetRange rest = split.offsets; !rest.empty();) {
    const std::int64_t middle = rest.begin + (rest.size() / 2);
    const std::optional<kafka::Record> next = first_of({split.partition, {middle, rest.end}});
    if (next && next->leader_epoch != epoch) {
      rest.begin = next->offset + 1;
      continue;
    }
    if (next) found = next;
    rest.end = middle;
  }
  return found;
}

kafka::Reader& BrokerTimeIndex::reader() {
  if (!reader_) reader_ = kafka::make_reader(source_);
  return *reader_;
}

kafka::OffsetRange BrokerTimeIndex::log_of(std::int32_t partition) const {
  return std::ranges::lower_bound(snapshot_.logs, partition, {}, &kafka::Split::partition)->offsets;
}

}  // namespace dipper::scan

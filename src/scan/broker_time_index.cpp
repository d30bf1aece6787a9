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
  if (log_of(partition).begin == 0) return INT64_MAX;
  // A broker searches only the first segment that reaches the time. If that record lies in a deleted head, it answers
  // "none" although a later segment may hold one.
  const kafka::FoundOffset& latest = look_up(partition, kafka::Cluster::kLatestTimestamp);
  return latest.offset && latest.timestamp < time ? INT64_MAX : 0;
}

std::optional<std::int64_t> BrokerTimeIndex::end_before(std::int32_t partition, std::int64_t time) {
  // A user who may not see the setting gets the safe answer.
  if (!broker_stamps_) {
    broker_stamps_ = source_.cluster->topic_setting(source_.info.topic.name, "message.timestamp.type",
                                                    *source_.cancellation) == "LogAppendTime";
  }
  if (!*broker_stamps_) return std::nullopt;
  const kafka::OffsetRange log = log_of(partition);
  const std::int64_t start = std::max(start_of(partition, time), log.begin);
  if (start >= log.end) return log.end;
  // The topic may have taken its producers' times before it was set to take the broker's.
  return is_stamped_by_broker({partition, {start, log.end}}, time) ? std::optional(start) : std::nullopt;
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

bool BrokerTimeIndex::is_stamped_by_broker(const kafka::Split& from, std::int64_t time) {
  const std::unique_ptr<kafka::Reader> reader = kafka::make_reader(source_);
  reader->start(from);
  std::array<kafka::Record, 1> first;
  return kafka::read_waiting(*reader, first, *source_.cancellation) == 0 ||
         (first[0].stamped_by_broker && first[0].timestamp >= time);
}

kafka::OffsetRange BrokerTimeIndex::log_of(std::int32_t partition) const {
  return std::ranges::lower_bound(snapshot_.logs, partition, {}, &kafka::Split::partition)->offsets;
}

}  // namespace dipper::scan

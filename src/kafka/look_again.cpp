// A topic's layout over the direct reader's idle connections. librdkafka takes longer for it than a look-up's fetch.
#include <algorithm>

#include "kafka/cluster.h"
#include "kafka/connection.h"

namespace dipper::kafka {
namespace {

/// One broker, with the requests that it has been sent.
struct Leader {
  std::vector<std::int32_t> partitions;
  std::unique_ptr<Connection> connection;
  Channel* channel = nullptr;
  std::vector<std::int32_t> correlation_ids;

  RequestHeader next_header() {
    const RequestHeader header = channel->next_header();
    correlation_ids.push_back(header.correlation_id);
    return header;
  }

  [[nodiscard]] std::string_view next_reply(Clock::time_point deadline, const Cancellation& cancellation) const {
    while (!channel->receive()) {
      if (cancellation.requested() || Clock::now() > deadline) throw net::ConnectionError("no answer came");
      channel->wait(std::chrono::milliseconds(50));
    }
    return channel->reply().view();
  }
};

}  // namespace

std::optional<Cluster::Layout> Cluster::look_again(const std::string& topic,
                                                   const std::vector<OffsetQuestion>& questions,
                                                   const Cancellation& cancellation) {
  std::map<std::string, Leader> leaders;
  {
    const std::scoped_lock lock(mutex_);
    for (const PartitionInfo& partition : last_described_[topic]) {
      leaders[partition.leader ? partition.leader->address.to_string() : ""].partitions.push_back(partition.id);
    }
  }
  const auto give_back = [&] {
    for (auto& [address, leader] : leaders) {
      if (leader.connection) idle_.keep(address, std::move(leader.connection));
    }
  };
  for (auto& [address, leader] : leaders) {
    leader.connection = idle_.take(address);
    if (leader.connection && leader.connection->tells_layout()) continue;
    give_back();
    return std::nullopt;
  }
  if (leaders.empty()) return std::nullopt;

  std::optional<TopicInfo> info;
  std::vector<FoundOffsets> offsets(questions.size());
  try {
    Leader& first = leaders.begin()->second;
    for (auto& [address, leader] : leaders) {
      leader.channel = leader.connection->channel_for_layout();
      if (leader.channel == nullptr) return std::nullopt;
      std::string requests = &leader == &first ? encode_metadata(leader.next_header(), topic) : "";
      for (const auto& [time, isolation] : questions) {
        requests += encode_list_offsets(leader.next_header(), topic, leader.partitions, time, isolation);
      }
      leader.channel->send(requests);
    }
    const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
    for (auto& [address, leader] : leaders) {
      auto id = leader.correlation_ids.begin();
      if (&leader == &first) info = parse_metadata(leader.next_reply(deadline, cancellation), *id++);
      for (FoundOffsets& found : offsets) {
        for (const auto& [partition, offset] : parse_list_offsets(leader.next_reply(deadline, cancellation), *id++)) {
          found[partition] = {offset};
        }
      }
    }
  } catch (const std::runtime_error&) {
    return std::nullopt;  // The usual way waits for the brokers, and explains what is wrong.
  }
  give_back();
  const auto is_answered = [&](const PartitionInfo& partition) {
    return partition.leader &&
           std::ranges::all_of(offsets, [&](const auto& found) { return found.contains(partition.id); });
  };
  const bool is_whole = info && info->partitions.size() == offsets[0].size();
  if (!is_whole || !std::ranges::all_of(info->partitions, is_answered)) return std::nullopt;
  return Layout{std::move(*info), std::move(offsets)};
}

void Cluster::remember(Logs logs) {
  // Without an id, a fetch cannot tell the topic from a later one of its name.
  if (logs.info.topic.id == TopicId()) return;
  const auto kept = std::make_shared<const Logs>(std::move(logs));
  const std::scoped_lock lock(mutex_);
  last_logs_[kept->info.topic.name] = kept;
}

std::shared_ptr<const Cluster::Logs> Cluster::recall(const std::string& topic) {
  // A fetch from a broker that has vanished takes longer to fail than a look at the topic.
  constexpr std::chrono::seconds kLongest{30};
  const std::scoped_lock lock(mutex_);
  const auto found = last_logs_.find(topic);
  return found != last_logs_.end() && Clock::now() - found->second->time < kLongest ? found->second : nullptr;
}

}  // namespace dipper::kafka

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "net/address.h"

namespace dipper::kafka {

/// Tells a topic from an earlier one of the same name. All zeros on brokers older than Kafka 2.8.
using TopicId = std::array<char, 16>;

struct Topic {
  std::string name;
  TopicId id{};

  bool operator==(const Topic&) const = default;
};

struct Broker {
  std::int32_t id = 0;
  net::Address address;
};

struct PartitionInfo {
  std::int32_t id = 0;
  /// Empty during an election.
  std::optional<Broker> leader;
  std::vector<std::int32_t> replicas;
  std::vector<std::int32_t> in_sync_replicas;
};

struct TopicInfo {
  Topic topic;
  /// In order of id.
  std::vector<PartitionInfo> partitions;
};

enum class Isolation : std::uint8_t { ReadUncommitted, ReadCommitted };

}  // namespace dipper::kafka

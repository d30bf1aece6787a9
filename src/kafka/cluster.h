#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/cancellation.h"
#include "kafka/client.h"
#include "kafka/client_config.h"
#include "kafka/idle_connections.h"
#include "kafka/record.h"
#include "kafka/topic.h"

namespace dipper::kafka {

/// What a broker answers for one partition when asked where a time or an end of the log lies.
struct FoundOffset {
  /// Empty if the broker finds no record that late. An end of the log is always given.
  std::optional<std::int64_t> offset;
  std::int64_t timestamp = 0;
};
using FoundOffsets = std::map<std::int32_t, FoundOffset>;

/// A cluster's metadata and offsets. Calls wait through leader elections, and throw BrokerUnreachable,
/// BrokerRefused, UnknownTopic or Cancelled. Thread-safe.
class Cluster {
 public:
  // Special times for `find_offsets`.
  static constexpr std::int64_t kEnd = -1;
  static constexpr std::int64_t kBegin = -2;
  static constexpr std::int64_t kLatestTimestamp = -3;

  Cluster(ClientConfig config, std::shared_ptr<const Login> login);

  [[nodiscard]] const ClientConfig& config() const { return config_; }
  [[nodiscard]] const std::shared_ptr<const Login>& login() const { return login_; }
  IdleConnections& idle() { return idle_; }

  /// As they advertise themselves.
  std::vector<net::Address> brokers(const Cancellation& cancellation);
  /// Those that the user may see, in order.
  std::vector<std::string> topic_names(const Cancellation& cancellation);
  TopicInfo describe(const std::string& topic, const Cancellation& cancellation);
  /// As a producer's first write does, this makes a missing topic if the brokers allow that.
  TopicInfo describe_or_create(const std::string& topic, const NoticeSink& notice, const Cancellation& cancellation);

  /// Makes a topic of one partition, with the brokers' default replication, unless it exists.
  TopicInfo create_topic(const std::string& topic, const Properties& settings, const Cancellation& cancellation);
  /// It need not exist.
  void delete_topic(const std::string& topic, const Cancellation& cancellation);

  /// Each partition's first record at or after `time`.
  FoundOffsets find_offsets(const std::string& topic, const std::vector<std::int32_t>& partitions, std::int64_t time,
                            Isolation isolation, const Cancellation& cancellation);
  /// Several such questions at once, which the brokers may answer in any order.
  struct OffsetQuestion {
    std::int64_t time;
    Isolation isolation;
  };
  std::vector<FoundOffsets> find_offsets(const std::string& topic, const std::vector<std::int32_t>& partitions,
                                         const std::vector<OffsetQuestion>& questions,
                                         const Cancellation& cancellation);

  struct Layout {
    TopicInfo info;
    /// For each question. A later one is asked after an earlier one.
    std::vector<FoundOffsets> offsets;
  };
  /// As `describe` and then `find_offsets` for every partition, but in one round trip. Empty unless the topic has been
  /// described before, is as it was then, and has an idle connection to each of its leaders.
  std::optional<Layout> look_again(const std::string& topic, const std::vector<OffsetQuestion>& questions,
                                   const Cancellation& cancellation);

  /// A topic, with the offsets that each of its partitions had at one time.
  struct Logs {
    TopicInfo info;
    std::vector<Split> offsets;
    std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  };
  void remember(Logs logs);
  /// Null if the last logs are old, or if the topic has been described since, as a reader does when a fetch fails.
  std::shared_ptr<const Logs> recall(const std::string& topic);

  /// Empty if the user may not see them.
  Properties topic_settings(const std::string& topic, const Cancellation& cancellation);

 private:
  class Request;

  Error unknown_topic(const std::string& topic, const Cancellation& cancellation);

  ClientConfig config_;
  std::shared_ptr<const Login> login_;
  Client client_;
  IdleConnections idle_;
  std::atomic<bool> has_answered_ = false;
  std::mutex mutex_;
  std::map<std::string, std::vector<PartitionInfo>> last_described_;
  std::map<std::string, std::shared_ptr<const Logs>> last_logs_;
};

/// By a topic's settings. Empty if they do not say.
inline std::optional<bool> is_compacted(const Properties& settings) {
  const std::optional<std::string> policy = find_property(settings, "cleanup.policy");
  return policy ? std::optional(policy->find("compact") != std::string::npos) : std::nullopt;
}

/// Shares one Cluster between the tables that reach it alike. Thread-safe.
class ClusterPool {
 public:
  /// Reads the files and variables that the login refers to, so that a changed one takes effect. Throws Error.
  std::shared_ptr<Cluster> get(const ClientConfig& config, const NoticeSink& notice);

 private:
  std::mutex mutex_;
  /// The most recently used is last.
  std::vector<std::shared_ptr<Cluster>> clusters_;
};

}  // namespace dipper::kafka

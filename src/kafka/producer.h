#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kafka/cluster.h"
#include "kafka/record.h"

namespace dipper::kafka {

struct OutgoingRecord {
  /// Empty for the one that Java's producer would choose.
  std::optional<std::int32_t> partition;
  /// Above 0, or empty for the present time.
  std::optional<std::int64_t> timestamp;
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::span<const Header> headers;
};

/// Writes records to some topics of a cluster, in order. Calls throw Error. Not thread-safe.
class Producer {
 public:
  /// The cluster's config must be a producer's. Taking up a transactional id fences its last holder, and aborts what
  /// that left open. With an empty one there are no transactions.
  Producer(std::shared_ptr<Cluster> cluster, const std::vector<TopicInfo>& topics, std::string transactional_id,
           const Cancellation& cancellation);

  [[nodiscard]] std::uint64_t acknowledged() const { return acknowledged_; }
  /// By partition of the topic with that index: the offset of the last acknowledged record, or -1.
  [[nodiscard]] const std::vector<std::int64_t>& last_offsets(std::size_t topic) const {
    return targets_[topic].last_offsets;
  }

  /// Starts a transaction.
  void begin();
  /// Copies the record. Waits while the brokers are behind, so memory stays bounded.
  void send(std::size_t topic, const OutgoingRecord& record);
  /// Waits for every record.
  void flush();
  /// Flushes, and commits the transaction.
  void commit();
  /// A commit returns before its markers reach the partitions, and the next statement should see the records. Another
  /// writer's open transaction can hold them back for longer, so the wait is short. It does not throw.
  void await_markers();
  /// After a failure: aborts the transaction, or waits briefly for the records that are on their way. False if a
  /// transaction may still be open.
  bool abandon();

 private:
  struct Target {
    Producer* producer;
    Topic topic;
    /// The most bytes of one record, and of a batch of several: the topic's `max.message.bytes`.
    std::int64_t size_limit;
    std::int64_t batch_limit;
    /// By partition, or -1.
    std::vector<std::int64_t> last_offsets;
  };

  static void on_delivery(rd_kafka_t* handle, const rd_kafka_message_t* message, void* client) noexcept;

  [[nodiscard]] Properties settings() const;
  /// Repeats one of librdkafka's steps of a transaction, in short waits that can be cancelled.
  void run_step(std::string_view what, const std::function<rd_kafka_error_t*(int)>& step, bool cancellable = true);
  void poll(int timeout_ms);
  void await_markers(const Target& target);
  [[nodiscard]] Error failure(const Target& target, rd_kafka_resp_err_t code);
  std::vector<Target> targets_of(const std::vector<TopicInfo>& topics);

  std::shared_ptr<Cluster> cluster_;
  const Cancellation& cancellation_;
  std::vector<Target> targets_;
  std::string id_;

  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
  const Target* failed_target_ = nullptr;
  rd_kafka_resp_err_t first_failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;

  Client client_;
  std::vector<Handle<rd_kafka_topic_t, rd_kafka_topic_destroy>> handles_;
};

}  // namespace dipper::kafka

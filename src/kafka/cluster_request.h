#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "kafka/cluster.h"

namespace dipper::kafka {

inline constexpr std::chrono::milliseconds kPollInterval{50};

/// One request of librdkafka's admin interface, repeated until it succeeds or time runs out.
class Cluster::Request {
 public:
  Request(Cluster& cluster, rd_kafka_admin_op_t operation, const std::string& topic, const Cancellation& cancellation);

  [[nodiscard]] rd_kafka_t* handle() const { return cluster_.client_.get(); }
  [[nodiscard]] rd_kafka_AdminOptions_t* options() const { return options_.get(); }
  [[nodiscard]] rd_kafka_queue_t* queue() const { return queue_.get(); }

  /// `read` takes what it needs from a reply, and returns the error that it found there. An error that passes
  /// `is_answer` ends the request as success does.
  void run(const std::function<void()>& send, const std::function<rd_kafka_resp_err_t(rd_kafka_event_t*)>& read,
           bool (*is_answer)(rd_kafka_resp_err_t) = nullptr);

 private:
  using Event = Handle<rd_kafka_event_t, rd_kafka_event_destroy>;

  /// librdkafka keeps asking the leaders that it last heard of, even if they were none, until it is told to look again.
  /// False if no broker answers.
  bool find_leaders();
  /// Empty if the request should be sent again, to another broker. A late reply from the first still counts.
  Event await();
  /// Throws if the login is what keeps the brokers from answering.
  void diagnose(const std::optional<Client::Failure>& failure);
  /// librdkafka sends a request to the broker that was last named as the controller, even after that one has stopped.
  bool turn_to_live_broker();
  [[nodiscard]] Error unreachable(const std::optional<Client::Failure>& failure) const;
  [[nodiscard]] Error refusal(rd_kafka_resp_err_t code) const;

  Cluster& cluster_;
  const std::string& topic_;
  const Cancellation& cancellation_;
  std::string_view right_;
  bool suits_any_broker_;
  std::optional<std::int32_t> broker_;
  Handle<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  Handle<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point heard_ = started_;
  Clock::time_point probed_;
  std::size_t probes_ = 0;
};

}  // namespace dipper::kafka

#include "kafka/cluster_request.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "common/strings/text.h"
#include "kafka/login.h"
#include "kafka/probe.h"

namespace dipper::kafka {
namespace {

using namespace std::chrono_literals;

/// How long the brokers may all stay silent, and how long they may refuse a client that they never answered.
constexpr auto kSilenceLimit = 8s;
constexpr auto kRefusalLimit = 2s;
/// The wait for one reply grows, since a broker can take long to search remote storage.
constexpr auto kAttemptTimeout = 2500ms;
constexpr auto kLongestAttempt = 3 * kAttemptTimeout;
/// How long one broker may keep a request that any other could answer.
constexpr auto kPatience = 400ms;
constexpr auto kProbeInterval = 500ms;

bool is_silence(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__TIMED_OUT || code == RD_KAFKA_RESP_ERR__TRANSPORT ||
         code == RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE || code == RD_KAFKA_RESP_ERR__RESOLVE ||
         code == RD_KAFKA_RESP_ERR__DESTROY_BROKER || code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
}

bool may_pass(rd_kafka_resp_err_t code) {
  constexpr std::array kCodes{RD_KAFKA_RESP_ERR_UNKNOWN,
                              RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
                              RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
                              RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE,
                              RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE,
                              RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH,
                              RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH,
                              RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR,
                              RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
                              RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
                              RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
                              RD_KAFKA_RESP_ERR__NOENT};
  return std::ranges::count(kCodes, code) > 0;
}

/// As ACLs name it.
std::string_view right_for(rd_kafka_admin_op_t operation) {
  if (operation == RD_KAFKA_ADMIN_OP_CREATETOPICS) return "Create";
  return operation == RD_KAFKA_ADMIN_OP_DELETETOPICS ? "Delete" : "Describe";
}

}  // namespace

Cluster::Request::Request(Cluster& cluster, rd_kafka_admin_op_t operation, const std::string& topic,
                          const Cancellation& cancellation)
    : cluster_(cluster),
      topic_(topic),
      cancellation_(cancellation),
      right_(right_for(operation)),
      suits_any_broker_(operation != RD_KAFKA_ADMIN_OP_LISTOFFSETS),
      queue_(rd_kafka_queue_new(handle())),
      options_(rd_kafka_AdminOptions_new(handle(), operation)) {
  rd_kafka_AdminOptions_set_request_timeout(options(), kAttemptTimeout.count(), nullptr, 0);
}

void Cluster::Request::run(const std::function<void()>& send,
                           const std::function<rd_kafka_resp_err_t(rd_kafka_event_t*)>& read,
                           bool (*is_answer)(rd_kafka_resp_err_t)) {
  heard_ = Clock::now();  // It may have been made before another was waited for.
  for (auto timeout = kAttemptTimeout;;) {
    send();
    const Event reply = await();
    if (!reply) continue;
    rd_kafka_resp_err_t code = rd_kafka_event_error(reply.get());
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = read(reply.get());
    const bool is_late = Clock::now() - started_ > cluster_.config_.metadata_timeout;
    if (!is_silence(code)) {
      cluster_.has_answered_ = true;
      heard_ = Clock::now();
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR || (is_answer != nullptr && is_answer(code))) return;
      // That says only that no partition has a leader. If the topic is gone, this says so.
      if (code == RD_KAFKA_RESP_ERR__NOENT && !suits_any_broker_) cluster_.describe(topic_, cancellation_);
      if (!may_pass(code) || is_late) throw refusal(code);
    }
    std::this_thread::sleep_for(kPollInterval);
    if (suits_any_broker_) continue;
    if (is_late) throw unreachable(cluster_.client_.last_failure());
    if (find_leaders()) heard_ = Clock::now();
    timeout = std::min(timeout + kAttemptTimeout, kLongestAttempt);
    rd_kafka_AdminOptions_set_request_timeout(options(), static_cast<int>(timeout.count()), nullptr, 0);
  }
}

bool Cluster::Request::find_leaders() {
  const Handle<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(rd_kafka_topic_new(handle(), topic_.c_str(), nullptr));
  const rd_kafka_metadata_t* metadata = nullptr;
  if (rd_kafka_metadata(handle(), 0, topic.get(), &metadata, kPatience.count()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return false;
  }
  rd_kafka_metadata_destroy(metadata);
  return true;
}

Cluster::Request::Event Cluster::Request::await() {
  for (const Clock::time_point sent = Clock::now();;) {
    cancellation_.check();
    cancellation_.note_wait(started_);
    const auto failure = cluster_.client_.last_failure();
    diagnose(failure);
    const bool refused = !cluster_.has_answered_ && failure && failure->time > started_;
    const auto limit =
        std::min<Clock::duration>(refused ? kRefusalLimit : kSilenceLimit, cluster_.config_.metadata_timeout);
    if (Clock::now() - heard_ > limit) throw unreachable(failure);
    if (Event reply{rd_kafka_queue_poll(queue(), kPollInterval.count())}) return reply;
    if (suits_any_broker_ && Clock::now() - sent > kPatience && turn_to_live_broker()) return {};
  }
}

void Cluster::Request::diagnose(const std::optional<Client::Failure>& failure) {
  const bool is_recent = failure && (failure->time > started_ || !cluster_.has_answered_);
  const bool is_slow = !cluster_.has_answered_ && Clock::now() - started_ > kPatience;
  if ((!(is_recent && failure->of_login) && !is_slow) || Clock::now() - probed_ < kProbeInterval) return;
  const std::vector<std::string_view> servers = split(cluster_.config_.bootstrap_servers, ',');
  // librdkafka begins with the broker's name, if the failure concerns one.
  const bool names_broker =
      is_recent && failure->of_login && failure->description.find('/') < failure->description.find(' ');
  const auto broker =
      net::Address::parse(names_broker ? failure->description : servers[probes_++ % servers.size()], 9092);
  const auto is_needless = [&] {
    return cancellation_.requested() || rd_kafka_queue_length(queue()) > 0 ||
           Clock::now() - heard_ > cluster_.config_.metadata_timeout;
  };
  const Login& login = *cluster_.login_;
  if (broker) probe(*broker, cluster_.config_, login, is_needless);
  probed_ = Clock::now();
  if (is_recent && failure->of_login && login.uses_oauth() && failure->description.find("SASL") != std::string::npos) {
    throw login.explain({net::SecurityError::Cause::Sasl, failure->description}, cluster_.config_.bootstrap_servers);
  }
}

bool Cluster::Request::turn_to_live_broker() {
  const rd_kafka_metadata_t* metadata = nullptr;
  if (rd_kafka_metadata(handle(), 0, nullptr, &metadata, kPatience.count()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return false;
  }
  const Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> owner(metadata);
  const std::int32_t live = metadata->orig_broker_id;
  if (live < 0 || std::exchange(broker_, live) == live) return false;
  rd_kafka_AdminOptions_set_broker(options(), live, nullptr, 0);
  return true;
}

Error Cluster::Request::unreachable(const std::optional<Client::Failure>& failure) const {
  return {ErrorCode::BrokerUnreachable,
          fmt::format("cannot reach Kafka at {}: {}", cluster_.config_.bootstrap_servers,
                      failure ? failure->description : "no answer came"),
          Hint{"check kafka.bootstrap.servers, and that this machine reaches the brokers' advertised.listeners"}};
}

Error Cluster::Request::refusal(rd_kafka_resp_err_t code) const {
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) return cluster_.login_->denied(right_, topic_);
  return {ErrorCode::BrokerRefused,
          fmt::format("Kafka at {} refused a request about topic {}: {}", cluster_.config_.bootstrap_servers,
                      excerpt(topic_), rd_kafka_err2str(code))};
}

}  // namespace dipper::kafka

#include "kafka/cluster.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <span>
#include <thread>
#include <utility>

#include "common/text.h"
#include "kafka/login.h"
#include "kafka/probe.h"
#include "kafka/wire.h"

namespace dipper::kafka {
namespace {

using namespace std::chrono_literals;

using Event = Handle<rd_kafka_event_t, rd_kafka_event_destroy>;

/// How long the brokers may all stay silent, and how long they may refuse a client that they never answered.
constexpr auto kSilenceLimit = 8s;
constexpr auto kRefusalLimit = 2s;
constexpr auto kAttemptTimeout = 2500ms;
constexpr auto kPollInterval = 50ms;
/// How long one broker may keep a request that any other could answer.
constexpr auto kPatience = 400ms;
constexpr auto kProbeInterval = 500ms;
/// For calls that cannot be cancelled.
constexpr int kMetadataWaitMs = 900;

template <typename T>
std::span<T> array_of(T* items, const std::size_t& count) {
  return {items, count};
}

bool is_silence(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__TIMED_OUT || code == RD_KAFKA_RESP_ERR__TRANSPORT ||
         code == RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE || code == RD_KAFKA_RESP_ERR__RESOLVE ||
         code == RD_KAFKA_RESP_ERR__DESTROY_BROKER || code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
}

bool is_election(rd_kafka_resp_err_t code) {
  constexpr std::array kCodes{RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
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

/// The error for a request's one topic, unless it only says that there was nothing to do.
template <typename Results>
rd_kafka_resp_err_t only_result(Results results, rd_kafka_event_t* reply, rd_kafka_resp_err_t harmless) {
  std::size_t count = 0;
  const rd_kafka_topic_result_t** found = results(reply, &count);
  const rd_kafka_resp_err_t code = count == 0 ? RD_KAFKA_RESP_ERR__BAD_MSG : rd_kafka_topic_result_error(*found);
  return code == harmless ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
}

/// As ACLs name it.
std::string_view right_for(rd_kafka_admin_op_t operation) {
  if (operation == RD_KAFKA_ADMIN_OP_CREATETOPICS) return "Create";
  return operation == RD_KAFKA_ADMIN_OP_DELETETOPICS ? "Delete" : "Describe";
}

std::vector<std::int32_t> node_ids(std::span<const rd_kafka_Node_t*> nodes) {
  std::vector<std::int32_t> ids;
  for (const rd_kafka_Node_t* node : nodes) ids.push_back(rd_kafka_Node_id(node));
  return ids;
}

TopicInfo topic_info(const std::string& name, const rd_kafka_TopicDescription_t* description) {
  TopicInfo info{.topic = {.name = name}};
  WireWriter id;
  id.fixed(rd_kafka_Uuid_most_significant_bits(rd_kafka_TopicDescription_topic_id(description)));
  id.fixed(rd_kafka_Uuid_least_significant_bits(rd_kafka_TopicDescription_topic_id(description)));
  std::ranges::copy(id.written(), info.topic.id.begin());

  std::size_t count = 0;
  for (const auto* found : array_of(rd_kafka_TopicDescription_partitions(description, &count), count)) {
    PartitionInfo& partition = info.partitions.emplace_back();
    partition.id = rd_kafka_TopicPartitionInfo_partition(found);
    const rd_kafka_Node_t* leader = rd_kafka_TopicPartitionInfo_leader(found);
    if (leader != nullptr && rd_kafka_Node_id(leader) >= 0 && rd_kafka_Node_host(leader) != nullptr) {
      partition.leader = Broker{rd_kafka_Node_id(leader), {rd_kafka_Node_host(leader), rd_kafka_Node_port(leader)}};
    }
    std::size_t nodes = 0;
    partition.replicas = node_ids(array_of(rd_kafka_TopicPartitionInfo_replicas(found, &nodes), nodes));
    partition.in_sync_replicas = node_ids(array_of(rd_kafka_TopicPartitionInfo_isr(found, &nodes), nodes));
  }
  std::ranges::sort(info.partitions, {}, &PartitionInfo::id);
  return info;
}

rd_kafka_resp_err_t read_offsets(rd_kafka_event_t* reply, const std::vector<std::int32_t>& partitions,
                                 FoundOffsets& offsets) {
  std::size_t count = 0;
  for (const auto* info : array_of(rd_kafka_ListOffsets_result_infos(reply, &count), count)) {
    const rd_kafka_topic_partition_t* found = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    if (found->err != RD_KAFKA_RESP_ERR_NO_ERROR) return found->err;
    offsets[found->partition] = {found->offset < 0 ? std::nullopt : std::optional(found->offset),
                                 rd_kafka_ListOffsetsResultInfo_timestamp(info)};
  }
  const bool complete = std::ranges::all_of(partitions, [&](auto id) { return offsets.contains(id); });
  return complete ? RD_KAFKA_RESP_ERR_NO_ERROR : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
}

}  // namespace

/// One request of librdkafka's admin interface, repeated until it succeeds or time runs out.
class Cluster::Request {
 public:
  Request(Cluster& cluster, rd_kafka_admin_op_t operation, const std::string& topic, const Cancellation& cancellation)
      : cluster_(cluster),
        topic_(topic),
        cancellation_(cancellation),
        right_(right_for(operation)),
        suits_any_broker_(operation != RD_KAFKA_ADMIN_OP_LISTOFFSETS),
        queue_(rd_kafka_queue_new(handle())),
        options_(rd_kafka_AdminOptions_new(handle(), operation)) {
    rd_kafka_AdminOptions_set_request_timeout(options(), kAttemptTimeout.count(), nullptr, 0);
  }

  [[nodiscard]] rd_kafka_t* handle() const { return cluster_.client_.get(); }
  [[nodiscard]] rd_kafka_AdminOptions_t* options() const { return options_.get(); }
  [[nodiscard]] rd_kafka_queue_t* queue() const { return queue_.get(); }

  /// `read` takes what it needs from a reply, and returns the error that it found there.
  void run(const std::function<void()>& send, const std::function<rd_kafka_resp_err_t(rd_kafka_event_t*)>& read) {
    heard_ = Clock::now();  // It may have been made before another was waited for.
    while (true) {
      send();
      const Event reply = await();
      if (!reply) continue;
      rd_kafka_resp_err_t code = rd_kafka_event_error(reply.get());
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = read(reply.get());
      if (!is_silence(code)) {
        cluster_.has_answered_ = true;
        heard_ = Clock::now();
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
        // That says only that no partition has a leader. If the topic is gone, this says so.
        if (code == RD_KAFKA_RESP_ERR__NOENT && !suits_any_broker_) cluster_.describe(topic_, cancellation_);
        if (!is_election(code) || heard_ - started_ > cluster_.config_.metadata_timeout) throw refusal(code);
      }
      std::this_thread::sleep_for(kPollInterval);
      if (!suits_any_broker_) find_leaders();
    }
  }

 private:
  /// librdkafka keeps asking the leaders that it last heard of, even if they were none, until it is told to look again.
  void find_leaders() {
    const Handle<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(rd_kafka_topic_new(handle(), topic_.c_str(), nullptr));
    const rd_kafka_metadata_t* metadata = nullptr;
    if (rd_kafka_metadata(handle(), 0, topic.get(), &metadata, kPatience.count()) == RD_KAFKA_RESP_ERR_NO_ERROR) {
      rd_kafka_metadata_destroy(metadata);
    }
  }

  /// Empty if the request should be sent again, to another broker. A late reply from the first still counts.
  Event await() {
    for (const Clock::time_point sent = Clock::now();;) {
      cancellation_.check();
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

  /// Throws if the login is what keeps the brokers from answering.
  void diagnose(const std::optional<Client::Failure>& failure) {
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
    if (is_recent && failure->of_login && login.uses_oauth() &&
        failure->description.find("SASL") != std::string::npos) {
      throw login.explain({net::SecurityError::Cause::Sasl, failure->description}, cluster_.config_.bootstrap_servers);
    }
  }

  /// librdkafka sends a request to the broker that was last named as the controller, even after that one has stopped.
  bool turn_to_live_broker() {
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

  [[nodiscard]] Error unreachable(const std::optional<Client::Failure>& failure) const {
    return {ErrorCode::BrokerUnreachable,
            fmt::format("cannot reach Kafka at {}: {}", cluster_.config_.bootstrap_servers,
                        failure ? failure->description : "no answer came"),
            Hint{"check kafka.bootstrap.servers, and that this machine reaches the brokers' advertised.listeners"}};
  }

  [[nodiscard]] Error refusal(rd_kafka_resp_err_t code) const {
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) return cluster_.login_->denied(right_, topic_);
    return {ErrorCode::BrokerRefused,
            fmt::format("Kafka at {} refused a request about topic {}: {}", cluster_.config_.bootstrap_servers,
                        excerpt(topic_), rd_kafka_err2str(code))};
  }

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
  Clock::time_point probed_ = started_ - kProbeInterval;
  std::size_t probes_ = 0;
};

Cluster::Cluster(ClientConfig config, std::shared_ptr<const Login> login)
    : config_(std::move(config)), login_(std::move(login)), client_(RD_KAFKA_PRODUCER, config_, login_, {}) {}

std::vector<std::string> Cluster::topic_names(const Cancellation& cancellation) {
  const std::string no_topic;
  std::vector<std::string> names;
  int wait_ms = kMetadataWaitMs;
  // The call that lists topics can neither be cancelled nor say why it fails, so it follows one that can.
  Request request(*this, RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER, no_topic, cancellation);
  request.run([&] { rd_kafka_DescribeCluster(request.handle(), request.options(), request.queue()); },
              [&](rd_kafka_event_t* /*reply*/) {
                const rd_kafka_metadata_t* metadata = nullptr;
                const auto code =
                    rd_kafka_metadata(client_.get(), 1, nullptr, &metadata, std::exchange(wait_ms, 2 * wait_ms));
                if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
                const Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> owner(metadata);
                for (const auto& found : std::span(metadata->topics, metadata->topic_cnt)) {
                  names.emplace_back(found.topic);
                }
                return code;
              });
  std::ranges::sort(names);
  return names;
}

TopicInfo Cluster::describe(const std::string& topic, const Cancellation& cancellation) {
  const char* name = topic.c_str();
  const Handle<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> topics(
      rd_kafka_TopicCollection_of_topic_names(&name, 1));
  TopicInfo info;
  Request request(*this, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, topic, cancellation);
  request.run([&] { rd_kafka_DescribeTopics(request.handle(), topics.get(), request.options(), request.queue()); },
              [&](rd_kafka_event_t* reply) {
                std::size_t count = 0;
                const auto* found = rd_kafka_DescribeTopics_result_topics(reply, &count);
                if (count == 0) throw unknown_topic(topic, cancellation);
                const rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(*found));
                if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) {
                  throw unknown_topic(topic, cancellation);
                }
                info = topic_info(topic, *found);
                return code;
              });
  const std::scoped_lock lock(mutex_);
  last_described_[topic] = info.partitions;
  return info;
}

TopicInfo Cluster::describe_or_create(const std::string& topic, const NoticeSink& notice,
                                      const Cancellation& cancellation) {
  constexpr auto kCreationTime = 3s;
  std::optional<Client> creator;
  for (const auto deadline = Clock::now() + kCreationTime;; std::this_thread::sleep_for(kPollInterval)) {
    try {
      TopicInfo info = describe(topic, cancellation);
      if (creator) notice(fmt::format("the brokers created topic '{}', with their default settings", topic));
      return info;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::UnknownTopic || (creator && Clock::now() > deadline)) throw;
    }
    if (!creator) creator.emplace(RD_KAFKA_PRODUCER, config_, login_, Properties{{"allow.auto.create.topics", "true"}});
    const Handle<rd_kafka_topic_t, rd_kafka_topic_destroy> wanted(
        rd_kafka_topic_new(creator->get(), topic.c_str(), nullptr));
    const rd_kafka_metadata_t* metadata = nullptr;
    if (rd_kafka_metadata(creator->get(), 0, wanted.get(), &metadata, kMetadataWaitMs) == RD_KAFKA_RESP_ERR_NO_ERROR) {
      rd_kafka_metadata_destroy(metadata);
    }
  }
}

TopicInfo Cluster::create_topic(const std::string& topic, const Properties& settings,
                                const Cancellation& cancellation) {
  const Handle<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted(
      rd_kafka_NewTopic_new(topic.c_str(), 1, -1, nullptr, 0));
  for (const auto& [key, value] : settings) rd_kafka_NewTopic_set_config(wanted.get(), key.c_str(), value.c_str());
  rd_kafka_NewTopic_t* topics = wanted.get();
  Request request(*this, RD_KAFKA_ADMIN_OP_CREATETOPICS, topic, cancellation);
  request.run([&] { rd_kafka_CreateTopics(request.handle(), &topics, 1, request.options(), request.queue()); },
              [&](rd_kafka_event_t* reply) {
                return only_result(rd_kafka_CreateTopics_result_topics, reply, RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS);
              });
  // Each broker learns of it a little later.
  for (const auto deadline = Clock::now() + config_.metadata_timeout;; std::this_thread::sleep_for(kPollInterval)) {
    try {
      return describe(topic, cancellation);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::UnknownTopic || Clock::now() > deadline) throw;
    }
  }
}

void Cluster::delete_topic(const std::string& topic, const Cancellation& cancellation) {
  const Handle<rd_kafka_DeleteTopic_t, rd_kafka_DeleteTopic_destroy> unwanted(rd_kafka_DeleteTopic_new(topic.c_str()));
  rd_kafka_DeleteTopic_t* topics = unwanted.get();
  Request request(*this, RD_KAFKA_ADMIN_OP_DELETETOPICS, topic, cancellation);
  request.run([&] { rd_kafka_DeleteTopics(request.handle(), &topics, 1, request.options(), request.queue()); },
              [&](rd_kafka_event_t* reply) {
                return only_result(rd_kafka_DeleteTopics_result_topics, reply, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
              });
}

FoundOffsets Cluster::find_offsets(const std::string& topic, const std::vector<std::int32_t>& partitions,
                                   std::int64_t time, Isolation isolation, const Cancellation& cancellation) {
  return find_offsets(topic, partitions, {{time, isolation}}, cancellation)[0];
}

std::vector<FoundOffsets> Cluster::find_offsets(const std::string& topic, const std::vector<std::int32_t>& partitions,
                                                const std::vector<OffsetQuestion>& questions,
                                                const Cancellation& cancellation) {
  std::vector<FoundOffsets> answers(questions.size());
  if (partitions.empty()) return answers;
  std::deque<Request> requests;
  const auto send = [&](std::size_t index) {
    const Handle<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy> wanted(
        rd_kafka_topic_partition_list_new(static_cast<int>(partitions.size())));
    for (const std::int32_t partition : partitions) {
      rd_kafka_topic_partition_list_add(wanted.get(), topic.c_str(), partition)->offset = questions[index].time;
    }
    const Request& request = requests[index];
    rd_kafka_AdminOptions_set_isolation_level(request.options(),
                                              static_cast<rd_kafka_IsolationLevel_t>(questions[index].isolation));
    rd_kafka_ListOffsets(request.handle(), wanted.get(), request.options(), request.queue());
  };
  for (std::size_t index = 0; index < questions.size(); ++index) {
    requests.emplace_back(*this, RD_KAFKA_ADMIN_OP_LISTOFFSETS, topic, cancellation);
    send(index);
  }
  for (std::size_t index = 0; index < questions.size(); ++index) {
    bool is_sent = true;
    const auto send_again = [&] {
      if (!std::exchange(is_sent, false)) send(index);
    };
    requests[index].run(send_again,
                        [&](rd_kafka_event_t* reply) { return read_offsets(reply, partitions, answers[index]); });
  }
  return answers;
}

std::string Cluster::topic_setting(const std::string& topic, std::string_view name, const Cancellation& cancellation) {
  const Handle<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resource(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  rd_kafka_ConfigResource_t* resources = resource.get();
  std::string setting;
  Request request(*this, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, topic, cancellation);
  request.run([&] { rd_kafka_DescribeConfigs(request.handle(), &resources, 1, request.options(), request.queue()); },
              [&](rd_kafka_event_t* reply) {
                std::size_t count = 0;
                for (const auto* found : array_of(rd_kafka_DescribeConfigs_result_resources(reply, &count), count)) {
                  std::size_t entries = 0;
                  for (const auto* entry : array_of(rd_kafka_ConfigResource_configs(found, &entries), entries)) {
                    const char* value = rd_kafka_ConfigEntry_value(entry);
                    if (rd_kafka_ConfigEntry_name(entry) == name && value != nullptr) setting = value;
                  }
                }
                return RD_KAFKA_RESP_ERR_NO_ERROR;
              });
  return setting;
}

Error Cluster::unknown_topic(const std::string& topic, const Cancellation& cancellation) {
  return {ErrorCode::UnknownTopic, fmt::format("topic '{}' does not exist at {}", topic, config_.bootstrap_servers),
          suggest(topic, topic_names(cancellation), "create the topic, or correct the table property kafka.topic")};
}

}  // namespace dipper::kafka

#include "kafka/cluster.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <span>
#include <thread>
#include <utility>

#include "common/strings/text.h"
#include "kafka/cluster_request.h"
#include "kafka/login.h"
#include "kafka/wire.h"

namespace dipper::kafka {
namespace {

using namespace std::chrono_literals;

/// For calls that cannot be cancelled.
constexpr int kMetadataWaitMs = 900;

template <typename T>
std::span<T> array_of(T* items, const std::size_t& count) {
  return {items, count};
}

/// The error for a request's one topic, unless it only says that there was nothing to do.
template <typename Results>
rd_kafka_resp_err_t only_result(Results results, rd_kafka_event_t* reply, rd_kafka_resp_err_t harmless) {
  std::size_t count = 0;
  const rd_kafka_topic_result_t** found = results(reply, &count);
  const rd_kafka_resp_err_t code = count == 0 ? RD_KAFKA_RESP_ERR__BAD_MSG : rd_kafka_topic_result_error(*found);
  return code == harmless ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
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
                                 std::int64_t time, FoundOffsets& offsets) {
  constexpr std::int64_t kNoRecord = -1;
  const bool may_have_none = time != Cluster::kBegin && time != Cluster::kEnd;
  std::size_t count = 0;
  for (const auto* info : array_of(rd_kafka_ListOffsets_result_infos(reply, &count), count)) {
    const rd_kafka_topic_partition_t* found = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    if (found->err != RD_KAFKA_RESP_ERR_NO_ERROR) return found->err;
    // When a broker's reply is late, cut off or partial, librdkafka reports no error, and an offset of its own.
    if (found->offset < 0 && !(found->offset == kNoRecord && may_have_none)) return RD_KAFKA_RESP_ERR__TIMED_OUT;
    offsets[found->partition] = {found->offset < 0 ? std::nullopt : std::optional(found->offset),
                                 rd_kafka_ListOffsetsResultInfo_timestamp(info)};
  }
  const bool complete = std::ranges::all_of(partitions, [&](auto id) { return offsets.contains(id); });
  return complete ? RD_KAFKA_RESP_ERR_NO_ERROR : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
}

/// Whether the brokers will never show this login a topic's settings.
bool hides_settings(rd_kafka_resp_err_t code) {
  constexpr std::array kCodes{RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
                              RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED, RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION,
                              RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE};
  return std::ranges::count(kCodes, code) > 0;
}

}  // namespace

Cluster::Cluster(ClientConfig config, std::shared_ptr<const Login> login)
    : config_(std::move(config)), login_(std::move(login)), client_(RD_KAFKA_PRODUCER, config_, login_, {}) {}

std::vector<net::Address> Cluster::brokers(const Cancellation& cancellation) {
  const std::string no_topic;
  std::vector<net::Address> addresses;
  Request request(*this, RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER, no_topic, cancellation);
  request.run([&] { rd_kafka_DescribeCluster(request.handle(), request.options(), request.queue()); },
              [&](rd_kafka_event_t* reply) {
                std::size_t count = 0;
                const rd_kafka_Node_t** nodes =
                    rd_kafka_DescribeCluster_result_nodes(rd_kafka_event_DescribeCluster_result(reply), &count);
                for (const rd_kafka_Node_t* node : std::span(nodes, count)) {
                  addresses.push_back({rd_kafka_Node_host(node), rd_kafka_Node_port(node)});
                }
                return RD_KAFKA_RESP_ERR_NO_ERROR;
              });
  return addresses;
}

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
  {
    const std::scoped_lock lock(mutex_);
    last_logs_.erase(topic);
  }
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
                // A broker that is still loading its metadata can leave partitions out.
                const bool is_whole =
                    !info.partitions.empty() && info.partitions.back().id + 1 == std::ssize(info.partitions);
                return is_whole || code != RD_KAFKA_RESP_ERR_NO_ERROR ? code : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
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
    requests[index].run(send_again, [&](rd_kafka_event_t* reply) {
      return read_offsets(reply, partitions, questions[index].time, answers[index]);
    });
  }
  return answers;
}

Properties Cluster::topic_settings(const std::string& topic, const Cancellation& cancellation) {
  const Handle<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resource(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  rd_kafka_ConfigResource_t* resources = resource.get();
  Properties settings;
  Request request(*this, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, topic, cancellation);
  request.run([&] { rd_kafka_DescribeConfigs(request.handle(), &resources, 1, request.options(), request.queue()); },
              [&](rd_kafka_event_t* reply) {
                std::size_t count = 0;
                const auto* found = rd_kafka_DescribeConfigs_result_resources(reply, &count);
                if (count == 0) return RD_KAFKA_RESP_ERR__BAD_MSG;
                for (const auto* entry : array_of(rd_kafka_ConfigResource_configs(*found, &count), count)) {
                  const char* value = rd_kafka_ConfigEntry_value(entry);
                  if (value != nullptr) settings[rd_kafka_ConfigEntry_name(entry)] = value;
                }
                return rd_kafka_ConfigResource_error(*found);
              },
              hides_settings);
  return settings;
}

Error Cluster::unknown_topic(const std::string& topic, const Cancellation& cancellation) {
  return {ErrorCode::UnknownTopic, fmt::format("topic '{}' does not exist at {}", topic, config_.bootstrap_servers),
          suggest(topic, topic_names(cancellation), "create the topic, or correct the table property kafka.topic")};
}

}  // namespace dipper::kafka

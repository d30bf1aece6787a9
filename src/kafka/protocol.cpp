#include "kafka/protocol.h"

#include <fmt/format.h>

#include <algorithm>

#include "kafka/wire.h"

namespace dipper::kafka {
namespace {

constexpr std::int16_t kFetchKey = 1;
constexpr std::int16_t kListOffsetsKey = 2;
constexpr std::int16_t kMetadataKey = 3;
constexpr std::int16_t kSaslHandshakeKey = 17;
constexpr std::int16_t kApiVersionsKey = 18;
constexpr std::int16_t kSaslAuthenticateKey = 36;

constexpr std::int16_t kListOffsetsVersion = 6;
constexpr std::int16_t kMetadataVersion = 12;

// The Fetch version that brought each change.
constexpr std::int16_t kLogStartOffset = 5;
constexpr std::int16_t kSessions = 7;
constexpr std::int16_t kLeaderEpoch = 9;
constexpr std::int16_t kRacks = 11;
constexpr std::int16_t kFlexible = 12;
constexpr std::int16_t kTopicIds = 13;
constexpr std::int16_t kNoReplicaId = 15;

std::string frame(std::int16_t key, std::int16_t version, const RequestHeader& header, std::string_view body) {
  WireWriter message;
  message.fixed(key);
  message.fixed(version);
  message.fixed(header.correlation_id);
  message.string(header.client_id);
  message.raw(body);
  WireWriter framed;
  framed.fixed(static_cast<std::int32_t>(message.written().size()));
  framed.raw(message.written());
  return framed.written();
}

WireReader open_reply(std::string_view reply, std::int32_t correlation_id, bool flexible) {
  WireReader in(reply, flexible);
  if (in.fixed<std::int32_t>() != correlation_id) throw_corrupt("the reply answers another request");
  in.skip_tagged_fields();
  return in;
}

std::int16_t negotiate(const ApiVersions& versions, std::int16_t key, std::string_view name, std::int16_t oldest,
                       std::int16_t newest) {
  if (const auto theirs = versions.find(key); theirs != versions.end()) {
    const std::int16_t version = std::min(theirs->second.second, newest);
    if (version >= std::max(theirs->second.first, oldest)) return version;
  }
  throw Error(ErrorCode::Unsupported, fmt::format("the broker speaks no {} version that the direct reader knows", name),
              Hint{"SET dipper.kafka.reader=auto"});
}

void parse_partition(WireReader& in, std::int16_t version, std::int32_t partition, FetchReply& reply) {
  if (in.fixed<std::int32_t>() != partition) throw_corrupt("the reply is for another partition");
  reply.error = in.fixed<std::int16_t>();
  reply.high_watermark = in.fixed<std::int64_t>();
  reply.last_stable_offset = in.fixed<std::int64_t>();
  if (version >= kLogStartOffset) in.fixed<std::int64_t>();
  for (std::uint64_t count = in.array_size(); count > 0; --count) {
    reply.aborted.push_back({.producer_id = in.fixed<std::int64_t>(), .first_offset = in.fixed<std::int64_t>()});
    in.skip_tagged_fields();
  }
  if (version >= kRacks) in.fixed<std::int32_t>();  // preferred read replica
  reply.batches = in.bytes();
}

std::vector<std::int32_t> broker_ids(WireReader& in) {
  std::vector<std::int32_t> ids;
  for (std::uint64_t count = in.array_size(); count > 0; --count) ids.push_back(in.fixed<std::int32_t>());
  return ids;
}

}  // namespace

std::string encode_api_versions(const RequestHeader& header) { return frame(kApiVersionsKey, 0, header, {}); }

ApiVersions parse_api_versions(std::string_view reply, std::int32_t correlation_id) {
  WireReader in = open_reply(reply, correlation_id, false);
  in.fixed<std::int16_t>();  // An error still lists the versions.
  ApiVersions versions;
  for (std::uint64_t count = in.array_size(); count > 0; --count) {
    auto& [oldest, newest] = versions[in.fixed<std::int16_t>()];
    oldest = in.fixed<std::int16_t>();
    newest = in.fixed<std::int16_t>();
  }
  return versions;
}

std::int16_t negotiate_fetch_version(const ApiVersions& versions, const Topic& topic) {
  return negotiate(versions, kFetchKey, "Fetch", kOldestFetchVersion,
                   topic.id == TopicId{} ? kTopicIds - 1 : kNewestFetchVersion);
}

std::int16_t negotiate_authenticate_version(const ApiVersions& versions) {
  return negotiate(versions, kSaslAuthenticateKey, "SaslAuthenticate", 0, 1);
}

std::string encode_sasl_handshake(const RequestHeader& header, std::string_view mechanism) {
  WireWriter out;
  out.string(mechanism);
  return frame(kSaslHandshakeKey, 1, header, out.written());
}

SaslHandshakeReply parse_sasl_handshake(std::string_view reply, std::int32_t correlation_id) {
  WireReader in = open_reply(reply, correlation_id, false);
  SaslHandshakeReply result{in.fixed<std::int16_t>()};
  for (std::uint64_t count = in.array_size(); count > 0; --count) result.mechanisms.emplace_back(in.string());
  std::ranges::sort(result.mechanisms);
  return result;
}

std::string encode_sasl_authenticate(const RequestHeader& header, std::int16_t version, std::string_view token) {
  WireWriter out;
  out.array_size(token.size());
  out.raw(token);
  return frame(kSaslAuthenticateKey, version, header, out.written());
}

SaslChallenge parse_sasl_authenticate(std::string_view reply, std::int32_t correlation_id, std::int16_t version) {
  WireReader in = open_reply(reply, correlation_id, false);
  return {in.fixed<std::int16_t>(), in.string(), in.bytes(), version >= 1 ? in.fixed<std::int64_t>() : 0};
}

std::string encode_fetch(const RequestHeader& header, std::int16_t version, const FetchRequest& request) {
  WireWriter out(version >= kFlexible);
  out.no_tagged_fields();                                   // of the header
  if (version < kNoReplicaId) out.fixed<std::int32_t>(-1);  // not a replica
  out.fixed(request.max_wait_ms);
  out.fixed<std::int32_t>(1);  // minimum bytes
  out.fixed(request.max_bytes);
  out.fixed(static_cast<std::int8_t>(request.isolation));
  if (version >= kSessions) {
    out.fixed<std::int32_t>(0);   // no session,
    out.fixed<std::int32_t>(-1);  // and none wanted
  }
  out.array_size(1);
  if (version >= kTopicIds) {
    out.raw({request.topic->id.data(), request.topic->id.size()});
  } else {
    out.string(request.topic->name);
  }
  out.array_size(1);
  out.fixed(request.partition);
  if (version >= kLeaderEpoch) out.fixed<std::int32_t>(-1);
  out.fixed(request.offset);
  if (version >= kFlexible) out.fixed<std::int32_t>(-1);  // last fetched epoch
  if (version >= kLogStartOffset) out.fixed<std::int64_t>(-1);
  out.fixed(request.max_bytes);
  out.no_tagged_fields();                       // of the partition
  out.no_tagged_fields();                       // of the topic
  if (version >= kSessions) out.array_size(0);  // forgotten topics
  if (version >= kRacks) out.string("");
  out.no_tagged_fields();
  return frame(kFetchKey, version, header, out.written());
}

FetchReply parse_fetch(std::string_view reply, std::int32_t correlation_id, std::int16_t version,
                       std::int32_t partition) {
  WireReader in = open_reply(reply, correlation_id, version >= kFlexible);
  FetchReply result;
  result.throttle_ms = in.fixed<std::int32_t>();
  if (version >= kSessions) {
    result.error = in.fixed<std::int16_t>();
    in.fixed<std::int32_t>();  // session
  }
  // A throttled reply names no topic.
  if (result.error != 0 || in.array_size() == 0) return result;
  if (version >= kTopicIds) {
    in.take(sizeof(TopicId));
  } else {
    in.string();
  }
  if (in.array_size() > 0) parse_partition(in, version, partition, result);
  return result;
}

bool speaks_layout_requests(const ApiVersions& versions) {
  const auto speaks = [&](std::int16_t key, std::int16_t version) {
    return versions.contains(key) && versions.at(key).first <= version && version <= versions.at(key).second;
  };
  return speaks(kMetadataKey, kMetadataVersion) && speaks(kListOffsetsKey, kListOffsetsVersion);
}

std::string encode_metadata(const RequestHeader& header, const std::string& topic) {
  WireWriter out(/*flexible=*/true);
  out.no_tagged_fields();  // of the header
  out.array_size(1);
  out.raw(std::string(sizeof(TopicId), 0));
  out.string(topic);
  out.no_tagged_fields();
  out.fixed<std::int16_t>(0);  // Neither create the topic nor list the rights to it.
  out.no_tagged_fields();
  return frame(kMetadataKey, kMetadataVersion, header, out.written());
}

std::optional<TopicInfo> parse_metadata(std::string_view reply, std::int32_t correlation_id) {
  WireReader in = open_reply(reply, correlation_id, /*flexible=*/true);
  in.fixed<std::int32_t>();  // throttle time
  std::map<std::int32_t, Broker> brokers;
  for (std::uint64_t count = in.array_size(); count > 0; --count) {
    const Broker broker{in.fixed<std::int32_t>(),
                        {std::string(in.string()), static_cast<std::uint16_t>(in.fixed<std::int32_t>())}};
    brokers[broker.id] = broker;
    in.string();  // rack
    in.skip_tagged_fields();
  }
  in.string();               // the cluster's id
  in.fixed<std::int32_t>();  // its controller
  if (in.array_size() != 1 || in.fixed<std::int16_t>() != 0) return std::nullopt;
  TopicInfo info{{std::string(in.string())}};
  std::ranges::copy(in.take(info.topic.id.size()), info.topic.id.begin());
  in.fixed<std::int8_t>();  // whether it is internal
  for (std::uint64_t count = in.array_size(); count > 0; --count) {
    in.fixed<std::int16_t>();  // An error also leaves it without a leader.
    PartitionInfo& partition = info.partitions.emplace_back(in.fixed<std::int32_t>());
    if (const auto leader = brokers.find(in.fixed<std::int32_t>()); leader != brokers.end()) {
      partition.leader = leader->second;
    }
    in.fixed<std::int32_t>();  // the leader's epoch
    partition.replicas = broker_ids(in);
    partition.in_sync_replicas = broker_ids(in);
    broker_ids(in);  // offline replicas
    in.skip_tagged_fields();
  }
  std::ranges::sort(info.partitions, {}, &PartitionInfo::id);
  return info;
}

std::string encode_list_offsets(const RequestHeader& header, const std::string& topic,
                                const std::vector<std::int32_t>& partitions, std::int64_t time, Isolation isolation) {
  WireWriter out(/*flexible=*/true);
  out.no_tagged_fields();       // of the header
  out.fixed<std::int32_t>(-1);  // not a replica
  out.fixed(static_cast<std::int8_t>(isolation));
  out.array_size(1);
  out.string(topic);
  out.array_size(partitions.size());
  for (const std::int32_t partition : partitions) {
    out.fixed(partition);
    out.fixed<std::int32_t>(-1);  // any leader's epoch
    out.fixed(time);
    out.no_tagged_fields();
  }
  out.no_tagged_fields();  // of the topic
  out.no_tagged_fields();
  return frame(kListOffsetsKey, kListOffsetsVersion, header, out.written());
}

std::map<std::int32_t, std::int64_t> parse_list_offsets(std::string_view reply, std::int32_t correlation_id) {
  WireReader in = open_reply(reply, correlation_id, /*flexible=*/true);
  in.fixed<std::int32_t>();  // throttle time
  if (in.array_size() != 1) throw_corrupt("the reply is for other topics");
  in.string();
  std::map<std::int32_t, std::int64_t> offsets;
  for (std::uint64_t count = in.array_size(); count > 0; --count) {
    const auto partition = in.fixed<std::int32_t>();
    const auto error = in.fixed<std::int16_t>();
    in.fixed<std::int64_t>();  // timestamp
    if (const auto offset = in.fixed<std::int64_t>(); error == 0 && offset >= 0) offsets[partition] = offset;
    in.fixed<std::int32_t>();  // the leader's epoch
    in.skip_tagged_fields();
  }
  return offsets;
}

}  // namespace dipper::kafka

#include "kafka/protocol.h"

#include <fmt/format.h>

#include <algorithm>

#include "kafka/wire.h"

namespace dipper::kafka {
namespace {

constexpr std::int16_t kFetchKey = 1;
constexpr std::int16_t kSaslHandshakeKey = 17;
constexpr std::int16_t kApiVersionsKey = 18;
constexpr std::int16_t kSaslAuthenticateKey = 36;

// The Fetch version that brought each change.
constexpr std::int16_t kLogStartOffset = 5;
constexpr std::int16_t kSessions = 7;
constexpr std::int16_t kLeaderEpoch = 9;
constexpr std::int16_t kRacks = 11;
constexpr std::int16_t kFlexible = 12;
constexpr std::int16_t kTopicIds = 13;
constexpr std::int16_t kNoReplicaId = 15;

/// The records asked for exist, so the broker waits only while a new leader catches up.
constexpr std::int32_t kMaxWaitMs = 100;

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
  in.fixed<std::int64_t>();  // high watermark
  in.fixed<std::int64_t>();  // last stable offset
  if (version >= kLogStartOffset) in.fixed<std::int64_t>();
  for (std::uint64_t count = in.array_size(); count > 0; --count) {
    reply.aborted.push_back({.producer_id = in.fixed<std::int64_t>(), .first_offset = in.fixed<std::int64_t>()});
    in.skip_tagged_fields();
  }
  if (version >= kRacks) in.fixed<std::int32_t>();  // preferred read replica
  reply.batches = in.bytes();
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
  out.fixed(kMaxWaitMs);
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

}  // namespace dipper::kafka

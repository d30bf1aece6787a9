#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kafka/topic.h"

/// The requests that the direct reader sends. Requests include their size prefix, and replies come without it.
/// Parsers throw CorruptReply.
namespace dipper::kafka {

/// The first Fetch that knows transactions, and the last whose layout this code knows.
inline constexpr std::int16_t kOldestFetchVersion = 4;
inline constexpr std::int16_t kNewestFetchVersion = 17;

struct RequestHeader {
  std::int32_t correlation_id = 0;
  std::string_view client_id;
};

/// By a request's key, the oldest and the newest version that a broker speaks.
using ApiVersions = std::map<std::int16_t, std::pair<std::int16_t, std::int16_t>>;

std::string encode_api_versions(const RequestHeader& header);
ApiVersions parse_api_versions(std::string_view reply, std::int32_t correlation_id);
// The newest version that both sides speak. They throw Unsupported if there is none.
std::int16_t negotiate_fetch_version(const ApiVersions& versions, const Topic& topic);
std::int16_t negotiate_authenticate_version(const ApiVersions& versions);

struct SaslHandshakeReply {
  std::int16_t error = 0;
  std::vector<std::string> mechanisms;
};

std::string encode_sasl_handshake(const RequestHeader& header, std::string_view mechanism);
SaslHandshakeReply parse_sasl_handshake(std::string_view reply, std::int32_t correlation_id);

/// Points into the reply.
struct SaslChallenge {
  std::int16_t error = 0;
  std::string_view reason;
  std::string_view bytes;
  /// How long the login lasts, or 0 for as long as the connection.
  std::int64_t session_ms = 0;
};

std::string encode_sasl_authenticate(const RequestHeader& header, std::int16_t version, std::string_view token);
SaslChallenge parse_sasl_authenticate(std::string_view reply, std::int32_t correlation_id, std::int16_t version);

struct FetchRequest {
  const Topic* topic = nullptr;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  /// The broker sends the first batch whole even if it is larger.
  std::int32_t max_bytes = 0;
  Isolation isolation = Isolation::ReadCommitted;
  std::int32_t max_wait_ms = 100;
};

struct AbortedTransaction {
  std::int64_t producer_id = 0;
  std::int64_t first_offset = 0;
};

struct FetchReply {
  /// Kafka's error code, or 0.
  std::int16_t error = 0;
  std::int32_t throttle_ms = 0;
  std::vector<AbortedTransaction> aborted;
  /// Record batches, of which the last may be cut off. Points into the reply.
  std::string_view batches;
  /// -1 if the reply does not speak of the partition.
  std::int64_t high_watermark = -1;
  std::int64_t last_stable_offset = -1;
};

std::string encode_fetch(const RequestHeader& header, std::int16_t version, const FetchRequest& request);
FetchReply parse_fetch(std::string_view reply, std::int32_t correlation_id, std::int16_t version,
                       std::int32_t partition);

/// Whether the broker, of Kafka 3.1 or later, speaks the one version of each request below.
bool speaks_layout_requests(const ApiVersions& versions);

std::string encode_metadata(const RequestHeader& header, const std::string& topic);
/// Empty if the broker reports an error for it.
std::optional<TopicInfo> parse_metadata(std::string_view reply, std::int32_t correlation_id);

std::string encode_list_offsets(const RequestHeader& header, const std::string& topic,
                                const std::vector<std::int32_t>& partitions, std::int64_t time, Isolation isolation);
/// By partition, without those for which the broker reports an error.
std::map<std::int32_t, std::int64_t> parse_list_offsets(std::string_view reply, std::int32_t correlation_id);

}  // namespace dipper::kafka

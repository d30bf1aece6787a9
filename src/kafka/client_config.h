#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "common/config/properties.h"
#include "kafka/topic.h"
#include "settings/topics.h"

namespace dipper::kafka {

enum class ReaderKind : std::uint8_t { Auto, Direct, Librdkafka };

/// How to reach a cluster, and to read or write it.
struct ClientConfig {
  std::string bootstrap_servers;
  std::string client_id = "dipper";
  ReaderKind reader = ReaderKind::Auto;
  Isolation isolation = Isolation::ReadCommitted;
  bool exactly_once = false;
  bool check_crcs = true;
  std::int32_t fetch_bytes = 4 << 20;
  std::size_t max_batch_bytes = settings::kKafkaMaxBatchBytes.count({});
  /// A fetch that brings no byte for this long is tried again.
  std::chrono::milliseconds poll_timeout{5'000};
  /// How long a cluster that answers may take to elect a leader.
  std::chrono::milliseconds metadata_timeout{30'000};
  /// Further settings under librdkafka's names.
  Properties librdkafka;
  /// The settings for TLS and SASL, as `login_settings` gives them.
  Properties login;

  /// These read `kafka.consumer.*` or `kafka.producer.*` under Java's names, the other `kafka.*` keys, `hive.kafka.*`
  /// and `dipper.kafka.*`. They report each key that has no effect, and throw InvalidArgument or Unsupported.
  static ClientConfig for_consumer(const Properties& properties, const NoticeSink& notice);
  static ClientConfig for_producer(const Properties& properties, const NoticeSink& notice);

  bool operator==(const ClientConfig&) const = default;
};

/// A client's own settings, as `-X` and `-F` give them, under the names that tables use. Throws InvalidArgument.
Properties as_table_settings(const Properties& client, const NoticeSink& notice);

}  // namespace dipper::kafka

#include "kafka/client_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "common/error.h"
#include "common/strings/text.h"
#include "kafka/login_settings.h"
#include "settings/topics.h"

namespace dipper::kafka {
namespace {

/// Dipper assigns offsets itself and handles raw bytes, so these would break it, as they would Hive.
constexpr auto kForbidden =
    std::to_array<std::string_view>({"enable.auto.commit", "auto.offset.reset", "key.deserializer",
                                     "value.deserializer", "transactional.id", "key.serializer", "value.serializer"});

enum class Role : std::uint8_t { Consumer, Producer, Both };

/// One of Java's settings that has an effect.
struct Setting {
  Role role;
  std::string_view java;
  /// Set for a whole number that librdkafka takes as it is. The others are read by name.
  std::string_view librdkafka;
};
constexpr auto kSettings = std::to_array<Setting>({
    {Role::Both, "client.id"},
    {Role::Both, "connections.max.idle.ms", "connections.max.idle.ms"},
    {Role::Both, "metadata.max.age.ms", "metadata.max.age.ms"},
    {Role::Both, "receive.buffer.bytes", "socket.receive.buffer.bytes"},
    {Role::Both, "reconnect.backoff.max.ms", "reconnect.backoff.max.ms"},
    {Role::Both, "reconnect.backoff.ms", "reconnect.backoff.ms"},
    {Role::Both, "request.timeout.ms", "socket.timeout.ms"},
    {Role::Both, "retry.backoff.ms", "retry.backoff.ms"},
    {Role::Both, "send.buffer.bytes", "socket.send.buffer.bytes"},
    {Role::Consumer, "check.crcs"},
    {Role::Consumer, "fetch.max.bytes"},
    {Role::Consumer, "fetch.max.wait.ms", "fetch.wait.max.ms"},
    {Role::Consumer, "fetch.min.bytes", "fetch.min.bytes"},
    {Role::Consumer, "isolation.level"},
    {Role::Consumer, "max.partition.fetch.bytes"},
    {Role::Producer, "batch.size"},
    {Role::Producer, "buffer.memory"},
    {Role::Producer, "compression.type"},
    {Role::Producer, "delivery.timeout.ms", "delivery.timeout.ms"},
    {Role::Producer, "enable.idempotence"},
    {Role::Producer, "linger.ms", "linger.ms"},
    {Role::Producer, "max.in.flight.requests.per.connection", "max.in.flight.requests.per.connection"},
    {Role::Producer, "max.request.size", "message.max.bytes"},
    {Role::Producer, "transaction.timeout.ms", "transaction.timeout.ms"},
});

std::string read_servers(const Properties& properties) {
  std::vector<std::string> servers;
  const std::string list = find_property(properties, "kafka.bootstrap.servers").value_or("");
  for (const std::string_view entry : split(list, ',')) {
    if (!trim(entry).empty()) servers.emplace_back(trim(entry));
  }
  if (servers.empty()) {
    throw Error(ErrorCode::InvalidArgument, "the table property kafka.bootstrap.servers is missing or empty",
                Hint{"set it to host:port, with commas between several brokers"});
  }
  return join(servers, ",");
}

/// What consumers and producers have in common, and all that is only passed on.
ClientConfig read_common(Role role, const Properties& properties, const NoticeSink& notice) {
  const std::string prefix = std::string(role == Role::Consumer ? kConsumerPrefix : kProducerPrefix);
  ClientConfig config{.bootstrap_servers = read_servers(properties), .login = login_settings(properties, prefix)};
  for (const auto& [key, value] : properties) {
    if (!key.starts_with(prefix)) continue;
    const std::string_view name = std::string_view(key).substr(prefix.size());
    if (std::ranges::count(kForbidden, name) > 0) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be set: Dipper chooses it", key),
                  Hint{"remove it with ALTER TABLE ... UNSET TBLPROPERTIES, or RESET if it is a setting"});
    }
    refuse_code_setting(key, value);
    if (is_login_setting(name)) continue;
    const auto* known = std::ranges::find(kSettings, name, &Setting::java);
    if (known == kSettings.end() || (known->role != role && known->role != Role::Both)) {
      notice(fmt::format("{} has no effect", key));
    } else if (!known->librdkafka.empty()) {
      // Java's -1 and librdkafka's 0 both ask for the system's default.
      const std::int64_t number = std::max<std::int64_t>(integer_property(properties, key, 0, -1), 0);
      config.librdkafka[std::string(known->librdkafka)] = std::to_string(number);
    }
  }
  config.client_id = find_property(properties, prefix + "client.id").value_or(config.client_id).substr(0, 255);
  config.exactly_once = choice_property(properties, "kafka.write.semantic", {"AT_LEAST_ONCE", "EXACTLY_ONCE"}) == 1;
  config.metadata_timeout = std::chrono::milliseconds(
      integer_property(properties, "hive.kafka.metadata.poll.timeout.ms", config.metadata_timeout.count(), 1));
  return config;
}

}  // namespace

Properties as_table_settings(const Properties& client, const NoticeSink& notice) {
  Properties settings;
  std::vector<std::string> ignored;
  for (const auto& [name, value] : client) {
    refuse_code_setting(name, value);
    const auto* known = std::ranges::find(kSettings, name, &Setting::java);
    const auto add = [&](std::string_view prefix) { settings[std::string(prefix) + name] = trim(value); };
    if (name == "bootstrap.servers" || name == "metadata.broker.list") {
      settings["kafka.bootstrap.servers"] = trim(value);
    } else if (name.starts_with(kConnectorPrefix)) {
      add("");
    } else if (is_login_setting(name)) {
      add(kConsumerPrefix);
    } else if (known == kSettings.end()) {
      ignored.push_back(name);
    } else {
      if (known->role != Role::Producer) add(kConsumerPrefix);
      if (known->role != Role::Consumer) add(kProducerPrefix);
    }
  }
  // A line that has lost its name may be a piece of a secret.
  const auto is_name = [](const std::string& name) {
    return name.find('.') != std::string::npos &&
           std::ranges::all_of(name, [](char c) { return (c >= 'a' && c <= 'z') || c == '.'; });
  };
  std::ranges::replace_if(
      ignored, [&](const std::string& name) { return !is_name(name) && name != "acks" && name != "retries"; },
      "[hidden]");
  if (!ignored.empty()) notice("these client settings have no effect: " + join(ignored, ", "));
  return settings;
}

ClientConfig ClientConfig::for_consumer(const Properties& properties, const NoticeSink& notice) {
  ClientConfig config = read_common(Role::Consumer, properties, notice);
  config.reader = static_cast<ReaderKind>(settings::kKafkaReader.index(properties));

  if (choice_property(properties, "kafka.consumer.isolation.level", {"read_committed", "read_uncommitted"}) == 1 &&
      !config.exactly_once) {
    config.isolation = Isolation::ReadUncommitted;
  }
  config.check_crcs = boolean_property(properties, "kafka.consumer.check.crcs", true);
  config.fetch_bytes = static_cast<std::int32_t>(
      std::min(integer_property(properties, "kafka.consumer.max.partition.fetch.bytes", config.fetch_bytes, 1),
               integer_property(properties, "kafka.consumer.fetch.max.bytes", INT32_MAX, 1)));
  config.max_batch_bytes = settings::kKafkaMaxBatchBytes.read(properties);
  config.poll_timeout = std::chrono::milliseconds(
      integer_property(properties, "hive.kafka.poll.timeout.ms", config.poll_timeout.count(), 1));
  return config;
}

ClientConfig ClientConfig::for_producer(const Properties& properties, const NoticeSink& notice) {
  ClientConfig config = read_common(Role::Producer, properties, notice);
  const std::initializer_list<std::string_view> codecs{"none", "gzip", "snappy", "lz4", "zstd"};
  config.librdkafka["compression.type"] =
      std::data(codecs)[choice_property(properties, "kafka.producer.compression.type", codecs)];
  if (!boolean_property(properties, "kafka.producer.enable.idempotence", true) && !config.exactly_once) {
    config.librdkafka["enable.idempotence"] = "false";
  }
  if (const std::int64_t bytes = integer_property(properties, "kafka.producer.batch.size", -1, 0); bytes >= 0) {
    config.librdkafka["batch.size"] = std::to_string(std::max<std::int64_t>(bytes, 1));
  }
  if (const std::int64_t bytes =
          integer_property(properties, "kafka.producer.buffer.memory", 0, 1024, INT64_C(1) << 40)) {
    config.librdkafka["queue.buffering.max.kbytes"] = std::to_string(bytes / 1024);
  }
  return config;
}

}  // namespace dipper::kafka

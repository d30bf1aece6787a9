#include "tables/topic/sampled.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "formats/guess.h"
#include "scan/sample.h"
#include "settings/topics.h"
#include "tables/kind.h"

namespace dipper::tables {
namespace {

constexpr const char* kServersKey = "kafka.bootstrap.servers";

}  // namespace

bool Topics::are_named_by(const execution::Settings& settings) {
  return !trim(settings.find(kServersKey).value_or("")).empty();
}

bool Topics::are_reachable() const { return are_named_by(scope_.settings); }

Properties Topics::properties() const {
  Properties properties;
  properties[kServersKey] = scope_.settings.find(kServersKey).value_or("");
  const std::string registry = scope_.settings.get(settings::kTopicsRegistry);
  if (!trim(registry).empty()) properties[settings::kRegistryUrl.key] = registry;
  return scope_.credentials.with_settings(properties);
}

std::shared_ptr<kafka::Cluster> Topics::cluster() {
  if (!are_reachable()) {
    throw Error(ErrorCode::InvalidArgument, "no Kafka cluster has been named",
                Hint{"start Dipper with -b HOST:PORT, or SET kafka.bootstrap.servers"});
  }
  const NoticeSink notice = scope_.context.notice_once();
  return scope_.context.instance.clusters().get(kafka::ClientConfig::for_consumer(properties(), notice), notice);
}

bool Topics::may_see(const std::string& topic) {
  return scope_.access.allows(Right::See, security::Object{std::string(kDatabase), lower(topic), 0, /*is_topic=*/true});
}

std::vector<std::string> Topics::names(bool with_internal) {
  std::vector<std::string> names = cluster()->topic_names(scope_.context.cancellation);
  std::erase_if(names,
                [&](const std::string& name) { return (!with_internal && name.starts_with("__")) || !may_see(name); });
  return names;
}

std::optional<std::string> Topics::meant_by(const hiveql::TableName& name) {
  if (!are_reachable()) return std::nullopt;
  const std::string database = scope_.names.key_of(name).first;
  if (database == kDatabase || database == scope_.context.database || database == catalog::kDefaultDatabase) {
    return name.name;
  }
  // The parser takes the dot in `app.log` for the end of a database's name.
  return database + "." + name.name;
}

std::optional<std::string> Topics::spelling_of(const std::string& name) {
  std::vector<std::string> spellings = cluster()->topic_names(scope_.context.cancellation);
  std::erase_if(spellings, [&](const std::string& topic) { return !equals_ignoring_case(topic, name); });
  if (spellings.size() > 1) {
    throw Error(ErrorCode::UnknownName,
                fmt::format("the topics {} differ only in letter case, which a table's name does not keep",
                            join(spellings, " and ")),
                Hint{"define a table with the one you mean in kafka.topic"});
  }
  if (!spellings.empty()) return spellings[0];
  try {
    // A topic that the user may not see is not listed, and this says so.
    return cluster()->describe(name, scope_.context.cancellation).topic.name;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::UnknownTopic) return std::nullopt;
    if (error.code() != ErrorCode::BrokerRefused) throw;
    throw Error(error.code(), error.what(), suggest(name, names(), error.hint()));
  }
}

execution::TopicSamples::Entry Topics::sample(const std::string& topic) {
  const std::shared_ptr<kafka::Cluster> brokers = cluster();
  const scan::Snapshot snapshot = scan::Snapshot::take(*brokers, topic, scope_.context.cancellation, ignore_notice);
  const std::vector<std::string> values = scan::sample_values(brokers, snapshot, scope_.context.cancellation);
  formats::Declaration found =
      formats::guess_declaration(values, {scan::metadata_columns(), properties(), topic + "-value"},
                                 scope_.context.notice_once(), scope_.context.cancellation);
  found.properties.insert({{"kafka.topic", topic},
                           {kServersKey, brokers->config().bootstrap_servers},
                           {settings::kKafkaShortNames.key, "true"}});
  return {{.database = std::string(kDatabase),
           .name = lower(topic),
           .columns = stored_columns(definitions_of(found.columns, {})),
           .properties = std::move(found.properties)},
          std::chrono::steady_clock::now() + std::chrono::seconds(values.empty() ? 0 : 60)};
}

std::optional<catalog::Table> Topics::table(const std::string& name) {
  const execution::TopicSamples::Key key(name, properties());
  if (const auto used = used_.find(key); used != used_.end()) return used->second;
  if (auto recent = scope_.context.instance.samples().find(key)) return used_[key] = std::move(*recent);
  const std::optional<std::string> topic = spelling_of(name);
  if (!topic) return std::nullopt;
  const execution::TopicSamples::Entry entry = sample(*topic);
  scope_.context.instance.samples().add(key, entry);
  return used_[key] = entry.table;
}

}  // namespace dipper::tables

#include "session/topics.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "formats/guess.h"
#include "scan/sample.h"
#include "session/state.h"

namespace dipper::session {
namespace {

constexpr const char* kServersKey = "kafka.bootstrap.servers";

}  // namespace

bool Topics::are_reachable() const { return !state_.settings.word(kServersKey).empty(); }

Properties Topics::properties() const {
  Properties properties;
  properties[kServersKey] = state_.settings.find(kServersKey).value_or("");
  const std::string registry = state_.settings.find("dipper.topics.registry.url").value_or("");
  if (!trim(registry).empty()) properties["dipper.schema.registry.url"] = registry;
  return state_.credentials.with_settings(properties);
}

std::shared_ptr<kafka::Cluster> Topics::cluster() {
  if (!are_reachable()) {
    throw Error(ErrorCode::InvalidArgument, "no Kafka cluster has been named",
                Hint{"start Dipper with -b HOST:PORT, or SET kafka.bootstrap.servers"});
  }
  const NoticeSink notice = state_.notice_once();
  return state_.service.clusters().get(kafka::ClientConfig::for_consumer(properties(), notice), notice);
}

bool Topics::may_see(const std::string& topic) {
  return state_.access.allows(Right::See, security::Object{std::string(kDatabase), lower(topic), 0, /*is_topic=*/true});
}

std::vector<std::string> Topics::names(bool with_internal) {
  std::vector<std::string> names = cluster()->topic_names(state_.cancellation);
  std::erase_if(names,
                [&](const std::string& name) { return (!with_internal && name.starts_with("__")) || !may_see(name); });
  return names;
}

std::optional<std::string> Topics::meant_by(const hiveql::TableName& name) {
  if (!are_reachable()) return std::nullopt;
  const std::string database = state_.key_of(name).first;
  if (database == kDatabase || database == state_.database || database == catalog::kDefaultDatabase) return name.name;
  // The parser takes the dot in `app.log` for the end of a database's name.
  return database + "." + name.name;
}

std::optional<std::string> Topics::spelling_of(const std::string& name) {
  std::vector<std::string> spellings = cluster()->topic_names(state_.cancellation);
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
    return cluster()->describe(name, state_.cancellation).topic.name;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::UnknownTopic) return std::nullopt;
    if (error.code() != ErrorCode::BrokerRefused) throw;
    throw Error(error.code(), error.what(), suggest(name, names(), error.hint()));
  }
}

Samples::Entry Topics::sample(const std::string& topic) {
  const std::shared_ptr<kafka::Cluster> brokers = cluster();
  const scan::Snapshot snapshot = scan::Snapshot::take(*brokers, topic, state_.cancellation, ignore_notice);
  const std::vector<std::string> values = scan::sample_values(brokers, snapshot, state_.cancellation);
  formats::Declaration found = formats::guess_declaration(
      values, {scan::metadata_columns(), properties(), topic + "-value"}, state_.notice_once(), state_.cancellation);
  found.properties.insert({{"kafka.topic", topic},
                           {kServersKey, brokers->config().bootstrap_servers},
                           {"dipper.kafka.short.names", "true"}});
  return {{.database = std::string(kDatabase),
           .name = lower(topic),
           .columns = stored_columns(definitions_of(found.columns, {})),
           .properties = std::move(found.properties)},
          std::chrono::steady_clock::now() + std::chrono::seconds(values.empty() ? 0 : 60)};
}

std::optional<catalog::Table> Topics::table(const std::string& name) {
  const Samples::Key key(name, properties());
  if (const auto used = used_.find(key); used != used_.end()) return used->second;
  if (auto recent = state_.service.samples().find(key)) return used_[key] = std::move(*recent);
  const std::optional<std::string> topic = spelling_of(name);
  if (!topic) return std::nullopt;
  const Samples::Entry entry = sample(*topic);
  state_.service.samples().add(key, entry);
  return used_[key] = entry.table;
}

std::optional<catalog::Table> Samples::find(const Key& key) {
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.expiry <= now; });
  const auto found = entries_.find(key);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.table);
}

void Samples::add(Key key, Entry entry) {
  const std::scoped_lock lock(mutex_);
  entries_.insert_or_assign(std::move(key), std::move(entry));
}

}  // namespace dipper::session

#include "tables/topic/sampled.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/strings/text.h"
#include "formats/guess.h"
#include "scan/pruning.h"
#include "scan/sample.h"
#include "settings/topics.h"
#include "tables/kind.h"
#include "tables/topic/inferred.h"

namespace dipper::tables {
namespace {

constexpr const char* kServersKey = "kafka.bootstrap.servers";

/// Whether the topic is likely to be read in a few hundredths of a second.
bool is_small(const scan::Snapshot& snapshot, const scan::Sample& sample) {
  constexpr std::size_t kSmallBytes = std::size_t{8} << 20;
  constexpr std::size_t kBytesAroundValue = 64;
  std::size_t bytes = 0;
  for (const std::string& value : sample.values) bytes += value.size() + kBytesAroundValue;
  return bytes > 0 &&
         std::cmp_less_equal(scan::total_offsets(snapshot.logs), kSmallBytes * sample.values.size() / bytes);
}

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

TopicSamples::Entry Topics::sample(const std::string& topic) {
  const Cancellation& cancellation = scope_.context.cancellation;
  const std::shared_ptr<kafka::Cluster> brokers = cluster();
  const scan::Snapshot snapshot = scan::Snapshot::take(*brokers, topic, cancellation, ignore_notice);
  const scan::Sample records =
      scan::take_sample(brokers, snapshot, settings::kRegistryUrl.is_given(properties()), cancellation);
  TopicSamples::Entry entry{
      .topic = topic,
      .place = {{"kafka.topic", topic}, {kServersKey, brokers->config().bootstrap_servers}},
      .is_small = is_small(snapshot, records),
      .expiry = std::chrono::steady_clock::now() + std::chrono::seconds(records.values.empty() ? 0 : 60)};
  const NoticeSink keep = [&](const std::string& text) { entry.notices.push_back(text); };
  entry.values = formats::guess_declaration(records.values, {scan::metadata_columns(), properties(), topic + "-value"},
                                            keep, cancellation);
  entry.keys = guess_keys(topic, records.keys, keep);
  if (records.is_whole && entry.values.findings) {
    formats::inference::Findings whole = *entry.values.findings;
    whole.is_whole_topic = true;
    entry.survey = entry.values.findings = std::make_shared<formats::inference::Findings>(std::move(whole));
  }
  if (records.values.empty()) entry.survey = std::make_shared<formats::inference::Findings>();
  return entry;
}

std::optional<formats::Guess> Topics::guess_keys(const std::string& topic, const std::vector<std::string>& keys,
                                                 const NoticeSink& notice) {
  if (keys.empty()) return std::nullopt;
  try {
    formats::Guess guess = formats::guess_declaration(keys, {{}, properties(), topic + "-key"}, ignore_notice,
                                                      scope_.context.cancellation);
    const bool is_raw = settings::kRecordFormat.read(guess.declaration.properties) == "raw";
    const bool is_list = guess.findings && guess.findings->content == formats::inference::Content::Objects;
    return is_raw || is_list ? std::nullopt : std::optional(std::move(guess));
  } catch (const Error& error) {
    // A query of the values must not need the keys' schemas.
    scope_.context.cancellation.check();
    notice(fmt::format("the keys of topic '{}' stay bytes: {}", topic, error.what()));
    return std::nullopt;
  }
}

std::shared_ptr<const formats::inference::Findings> Topics::survey(const TopicSamples::Entry& sample) {
  const Cancellation& cancellation = scope_.context.cancellation;
  const std::shared_ptr<kafka::Cluster> brokers = cluster();
  formats::inference::Learner learner(sample.values.findings->content);
  const bool is_whole =
      scan::survey_values(brokers, scan::Snapshot::take(*brokers, sample.topic, cancellation, ignore_notice),
                          formats::declared_frame(sample.values.declaration.properties), cancellation,
                          [&](std::string_view value) { learner.add(value); });
  const auto findings = std::make_shared<formats::inference::Findings>(learner.findings());
  findings->is_whole_topic = is_whole;
  return findings;
}

std::optional<catalog::Table> Topics::table(const std::string& name) {
  if (const InferredTable* used = inferred(lower(name))) return used->table();
  TopicSamples& samples = scope_.context.instance.samples();
  const TopicSamples::Key key(name, properties());
  std::optional<TopicSamples::Entry> entry = samples.find(key);
  if (!entry) {
    const std::optional<std::string> topic = spelling_of(name);
    if (!topic) return std::nullopt;
    samples.add(key, entry.emplace(sample(*topic)));
  }
  const NoticeSink notice = scope_.context.notice_once();
  for (const std::string& text : entry->notices) notice(text);
  const auto survey_and_keep = [this, &samples, key, kept = *entry]() mutable {
    kept.survey = survey(kept);
    samples.add(key, kept);
    return kept.survey;
  };
  const auto tell = [this](const std::string& text) { scope_.context.notice(text); };
  return (used_[lower(name)] = std::make_shared<InferredTable>(*entry, survey_and_keep, tell))->table();
}

InferredTable* Topics::inferred(const std::string& name) const {
  const auto used = used_.find(name);
  return used != used_.end() ? used->second.get() : nullptr;
}

}  // namespace dipper::tables

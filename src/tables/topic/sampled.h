#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "execution/topic_samples.h"
#include "hiveql/query.h"
#include "kafka/cluster.h"

namespace dipper::tables {

struct CatalogScope;

using execution::TopicSamples;

/// The topics of the cluster that the setting `kafka.bootstrap.servers` names, as tables that nobody had to define.
class Topics {
 public:
  static constexpr std::string_view kDatabase = "kafka";

  explicit Topics(const CatalogScope& scope) : scope_(scope) {}

  [[nodiscard]] bool are_reachable() const;
  /// Throws InvalidArgument unless they are reachable.
  std::shared_ptr<kafka::Cluster> cluster();
  /// An empty name asks for any.
  [[nodiscard]] bool may_see(const std::string& topic);
  /// Those that the user may see, without Kafka's own unless they are asked for.
  std::vector<std::string> names(bool with_internal = false);

  /// The topic's name that a table's may stand for, in lower case. It contacts no broker.
  std::optional<std::string> meant_by(const hiveql::TableName& name);
  /// TopicSamples the topic, unless that was done lately. Empty if there is no such topic.
  std::optional<catalog::Table> table(const std::string& name);

 private:
  [[nodiscard]] Properties properties() const;
  std::optional<std::string> spelling_of(const std::string& name);
  TopicSamples::Entry sample(const std::string& topic);

  const CatalogScope& scope_;
  /// So that the statement sees each topic in one way.
  std::map<TopicSamples::Key, catalog::Table> used_;
};

}  // namespace dipper::tables

#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "hiveql/query.h"
#include "kafka/cluster.h"

namespace dipper::session {

class State;

/// The topics of the cluster that the setting `kafka.bootstrap.servers` names, as tables that nobody had to define.
class Topics {
 public:
  static constexpr std::string_view kDatabase = "kafka";

  explicit Topics(State& state) : state_(state) {}

  [[nodiscard]] bool are_reachable() const;
  /// Throws InvalidArgument unless they are reachable.
  std::shared_ptr<kafka::Cluster> cluster();
  /// Without Kafka's own, unless they are asked for.
  std::vector<std::string> names(bool with_internal = false);

  /// The topic's name that a table's may stand for, in lower case. It contacts no broker.
  std::optional<std::string> meant_by(const hiveql::TableName& name);
  /// Samples the topic, unless that was done lately. Empty if there is no such topic.
  std::optional<catalog::Table> table(const std::string& name);
  /// Between statements, so that a new field soon becomes a column.
  void forget_old_samples();

 private:
  struct Sampled {
    catalog::Table table;
    std::chrono::steady_clock::time_point expiry;
  };

  [[nodiscard]] Properties properties() const;
  std::optional<std::string> spelling_of(const std::string& name);
  Sampled sample(const std::string& topic);

  State& state_;
  /// By the name that was asked for, and the settings at that time.
  std::map<std::pair<std::string, Properties>, Sampled> sampled_;
};

}  // namespace dipper::session

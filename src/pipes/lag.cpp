#include "pipes/lag.h"

#include <fmt/format.h>

#include <map>

#include "common/os/parallel.h"
#include "common/strings/text.h"
#include "hiveql/parser.h"
#include "pipes/table_position.h"
#include "scan/pruning.h"

namespace dipper::pipes {
namespace {

using namespace std::chrono_literals;
using ClusterPointer = std::shared_ptr<kafka::Cluster>;

/// Asks a question about each key, side by side. Each key's value receives the answer, or its `problem`.
template <typename Key, typename Answer, typename Ask>
void ask_each(std::map<Key, Answer>& answers, std::chrono::seconds patience, const Cancellation& outer, Ask ask) {
  constexpr std::size_t kThreads = 32;
  std::vector<std::pair<const Key, Answer>*> entries;
  for (auto& entry : answers) entries.push_back(&entry);
  in_parallel(entries.size(), kThreads, [&](std::size_t index) {
    auto& [key, answer] = *entries[index];
    Cancellation cancellation;
    cancellation.expire_after(patience, &outer);
    try {
      ask(key, answer, cancellation);
    } catch (const Error& error) {
      outer.check();
      answer.problem = error.code() != ErrorCode::Cancelled
                           ? error.what()
                           : fmt::format("Kafka at {} gave no answer within {} s",
                                         answer.cluster->config().bootstrap_servers, patience.count());
    }
  });
}

struct Question {
  ClusterPointer cluster;
  std::string problem;
};

struct TopicQuestion : Question {
  /// Whether the topic is named as a table is, without letter case.
  bool is_in_any_case = false;
  scan::Snapshot snapshot;
};

/// Gathers the questions of many pipes, so that each is asked once.
class Survey {
 public:
  Survey(const ReadScope& scope, const std::vector<catalog::Pipe>& pipes) : scope_(scope), pipes_(pipes) {}

  std::vector<Lag> run() {
    for (const catalog::Pipe& pipe : pipes_) plan(pipe);
    const Cancellation& outer = scope_.context.cancellation;
    ask_each(clusters_, 3s, outer, [](const ClusterPointer& cluster, Question& /*answer*/, const Cancellation& limit) {
      cluster->brokers(limit);
    });
    // The positions come first, so that none lies past its source's end.
    ask_each(positions_, 10s, outer, [&](std::size_t index, Question& answer, const Cancellation& limit) {
      if (!is_reachable(answer)) return;
      lags_[index].position =
          PositionTopic(pipes_[index], answer.cluster->config(), scope_.context.instance.clusters(), limit)
              .read()
              .position;
    });
    ask_each(topics_, 10s, outer, [&](const TopicKey& key, TopicQuestion& answer, const Cancellation& limit) {
      if (!is_reachable(answer)) return;
      std::string topic = key.second;
      for (const std::string& name :
           answer.is_in_any_case ? key.first->topic_names(limit) : std::vector<std::string>()) {
        if (equals_ignoring_case(name, key.second)) topic = name;
      }
      answer.snapshot = scan::Snapshot::take(*key.first, topic, limit, ignore_notice);
    });
    for (const auto& [index, source] : sources_) conclude(index, *source);
    return std::move(lags_);
  }

 private:
  using TopicKey = std::pair<ClusterPointer, std::string>;

  void plan(const catalog::Pipe& pipe) {
    const std::size_t index = lags_.size();
    Lag& lag = lags_.emplace_back(Lag{.position = pipe.position});
    const int restrictions = scope_.policies.restrictions();
    try {
      const RunAsPipe as_pipe(scope_, pipe);
      hiveql::PipeBody body = hiveql::parse_pipe_body(pipe.body);
      if (const std::optional<std::string> topic = topic_without_ddl(body)) return ask_of_topic(index, *topic);
      const PipePlan plan(scope_, std::move(body), pipe.source);
      lag.source = plan.source_name.name;
      if (plan.target_metadata) lag.position = position_in(*plan.target_metadata, pipe);
      if (plan.target_topic) positions_[index].cluster = cluster_of(*plan.target_topic);
      ask_of_source(index, cluster_of(*plan.source), plan.source->topic());
    } catch (const Error& error) {
      scope_.context.cancellation.check();
      lag.problem = error.what();
    }
    lag.is_restricted = scope_.policies.restrictions() > restrictions;
  }

  std::optional<std::string> topic_without_ddl(const hiveql::PipeBody& body) {
    const auto* apply = std::get_if<hiveql::ApplyChanges>(&body.statement);
    if (apply == nullptr || !apply->debezium) return std::nullopt;
    const auto& name = std::get<hiveql::TableName>(apply->source.rows);
    return scope_.names.find_table(name) ? std::nullopt : scope_.topics.meant_by(name);
  }

  /// Such a pipe's plan would sample the topic, and so wait for a silent cluster.
  void ask_of_topic(std::size_t index, const std::string& topic) {
    const catalog::Table table{.database = std::string(tables::Topics::kDatabase), .name = topic};
    scope_.access.require(Right::See, table);
    scope_.policies.require_unmasked_topic(topic);
    lags_[index].source = topic;
    lags_[index].is_restricted = scope_.policies.has_rules(table);
    const ClusterPointer cluster = scope_.topics.cluster();
    ask_of_source(index, clusters_[cluster].cluster = cluster, topic).is_in_any_case = true;
  }

  TopicQuestion& ask_of_source(std::size_t index, const ClusterPointer& cluster, const std::string& topic) {
    TopicQuestion& source = topics_[{cluster, topic}];
    source.cluster = cluster;
    sources_[index] = &source;
    return source;
  }

  ClusterPointer cluster_of(const scan::Table& table) {
    ClusterPointer cluster = scope_.snapshots.topics().cluster(table);
    return clusters_[cluster].cluster = cluster;
  }

  bool is_reachable(Question& question) const {
    question.problem = clusters_.at(question.cluster).problem;
    return question.problem.empty();
  }

  void conclude(std::size_t index, const TopicQuestion& source) {
    Lag& lag = lags_[index];
    const auto position = positions_.find(index);
    lag.problem = position != positions_.end() && source.problem.empty() ? position->second.problem : source.problem;
    if (!lag.problem.empty()) return;
    try {
      check_nothing_lost(pipes_[index], lag.position, source.snapshot);
      lag.offsets = scan::total_offsets(unread(lag.position, source.snapshot));
    } catch (const Error& error) {
      lag.problem = error.what();
    }
  }

  const ReadScope& scope_;
  const std::vector<catalog::Pipe>& pipes_;
  std::vector<Lag> lags_;
  std::map<ClusterPointer, Question> clusters_;
  std::map<TopicKey, TopicQuestion> topics_;
  // These two are keyed by the pipe's index.
  std::map<std::size_t, Question> positions_;
  std::map<std::size_t, const TopicQuestion*> sources_;
};

}  // namespace

std::vector<Lag> lags_of(const ReadScope& scope, const std::vector<catalog::Pipe>& pipes) {
  return Survey(scope, pipes).run();
}

}  // namespace dipper::pipes

// Lists a cluster's topics.
#include <algorithm>
#include <atomic>
#include <future>

#include "scan/pruning.h"
#include "scan/snapshot.h"
#include "statements/statements.h"

namespace dipper::statements {
namespace {

/// Empty for a topic that has just been deleted.
std::vector<Value> topic_row(kafka::Cluster& cluster, const std::string& topic, const Cancellation& cancellation) try {
  const std::vector<kafka::Split> logs = scan::Snapshot::take(cluster, topic, cancellation, ignore_notice).logs;
  kafka::OffsetRange all{logs.empty() ? 0 : INT64_MAX, 0};
  for (const kafka::Split& log : logs) {
    all = {std::min(all.begin, log.offsets.begin), std::max(all.end, log.offsets.end)};
  }
  const std::string policy = find_property(cluster.topic_settings(topic, cancellation), "cleanup.policy").value_or("");
  return {Value::of_text(topic),
          Value::of_integer(std::ssize(logs)),
          Value::of_integer(all.begin),
          Value::of_integer(all.end),
          Value::of_integer(scan::total_offsets(logs)),
          policy.empty() ? Value() : Value::of_text(policy)};
} catch (const Error& error) {
  if (error.code() != ErrorCode::UnknownTopic) throw;
  return {};
}

}  // namespace

Result show_topics(const CatalogScope& scope, const std::optional<std::string>& pattern) {
  constexpr std::size_t kRequestsAtOnce = 16;
  const std::shared_ptr<kafka::Cluster> cluster = scope.topics.cluster();
  std::vector<std::string> names = scope.topics.names(/*with_internal=*/pattern.has_value());
  keep_matching(names, pattern);

  std::vector<std::vector<Value>> rows(names.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> askers(std::min(names.size(), kRequestsAtOnce));
  for (std::future<void>& asker : askers) {
    asker = std::async(std::launch::async, [&] {
      for (std::size_t at = 0; (at = next++) < names.size();) {
        rows[at] = topic_row(*cluster, names[at], scope.context.cancellation);
      }
    });
  }
  for (std::future<void>& asker : askers) asker.get();
  std::erase_if(rows, [](const std::vector<Value>& row) { return row.empty(); });
  return execution::values_result({{"topic", Kind::String},
                                   {"partitions", Kind::Int},
                                   {"earliest", Kind::BigInt},
                                   {"latest", Kind::BigInt},
                                   {"offsets", Kind::BigInt},
                                   {"cleanup", Kind::String}},
                                  std::move(rows));
}

}  // namespace dipper::statements

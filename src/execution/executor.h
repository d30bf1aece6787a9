#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/database.h"
#include "execution/counters.h"

namespace dipper::execution {

/// Runs one statement's queries on its own connection to the engine. Calls throw Error.
class Executor {
 public:
  struct Hooks {
    /// Called before each query is planned.
    std::function<void()> before_query;
    /// Called when a query has been planned, before it waits for a slot.
    std::function<void()> after_planning;
    /// Whether Spark's pages must not show the statement's text.
    std::function<bool()> hides_statement;
  };

  Executor(Context& context, Counters& counters, Hooks hooks);

  engine::Connection& connection() { return *connection_; }
  /// A job for the engine that the settings choose.
  [[nodiscard]] engine::Job job(engine::Translation query);
  /// A job that runs in this process, whatever the settings say.
  [[nodiscard]] engine::Job local_job(engine::Translation query);

  std::unique_ptr<engine::RowStream> run(engine::Translation query) { return connection_->run(job(std::move(query))); }
  /// Keeps the result under `id` for the statement's later queries, and returns the number of rows.
  std::uint64_t hold(std::int64_t id, engine::Translation query) {
    return connection_->hold(id, job(std::move(query)));
  }
  /// All the rows of a query with a small result.
  [[nodiscard]] std::vector<std::vector<Value>> values_of(engine::Job query);
  /// Cuts a query into tasks for another engine, which runs `slots` tasks at a time.
  [[nodiscard]] engine::Stage divide(engine::Translation query, std::size_t slots);
  /// Releases the Spark cluster that the statement's earlier attempt used.
  void restart() { spark_.reset(); }

 private:
  [[nodiscard]] engine::Distribution distribution_over(std::shared_ptr<engine::Cluster> cluster) const;
  /// The Spark application may still be starting on return. Throws ServerUnreachable.
  std::shared_ptr<engine::Cluster> start_spark();

  Context& context_;
  Counters& counters_;
  Hooks hooks_;
  std::unique_ptr<engine::Connection> connection_;
  /// Null until a query runs on Spark.
  std::shared_ptr<engine::Cluster> spark_;
};

}  // namespace dipper::execution

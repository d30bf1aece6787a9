#pragma once

#include <memory>
#include <optional>
#include <string>

#include "pipes/position_topic.h"
#include "scan/plan.h"
#include "session/state.h"

/// What the statements about pipes share. Calls throw Error.
namespace dipper::session {

catalog::Pipe require_pipe(State& state, const hiveql::TableName& name);
/// Changes the stored pipe in one transaction, and returns it.
catalog::Pipe edit_pipe(State& state, const catalog::Pipe& pipe, const std::function<void(catalog::Pipe&)>& edit);
/// Call it inside the transaction that commits the position's rows.
void set_position(State& state, catalog::Pipe& pipe, pipes::Position position);
/// Waits until no run or move of the pipe is under way, and reads it again. None starts while the result lives.
ByteLocks lock_pipe(State& state, catalog::Pipe& pipe);

/// Gives the statement a pipe's settings and database while it lives, and perhaps its owner's rights.
class PipeScope {
 public:
  enum class Rights : bool { Owners, Readers };

  PipeScope(State& state, const catalog::Pipe& pipe, Rights rights = Rights::Owners);
  PipeScope(const PipeScope&) = delete;
  PipeScope& operator=(const PipeScope&) = delete;
  ~PipeScope();

 private:
  State& state_;
  Settings settings_;
  engine::Dialect dialect_;
  std::string database_;
  Rights rights_;
};

/// The session's names, except that one Kafka table stands for a part of its topic.
class Feed final : public engine::Names {
 public:
  /// `source` has its database. The state must outlive this.
  Feed(State& state, hiveql::TableName source, scan::Plan part);

  engine::TableMeaning table(const hiveql::TableName& name, const std::string& database,
                             engine::Definer* definer) override;
  std::shared_ptr<const engine::PipeRows> pipe(const hiveql::TableName& name, const std::string& database) override {
    return state_.pipe(name, database);
  }
  std::optional<engine::UserFunction> function(const std::string& name, const std::string& database) override {
    return state_.function(name, database);
  }
  std::vector<std::string> function_names() override { return state_.function_names(); }

 private:
  State& state_;
  hiveql::TableName source_;
  std::shared_ptr<const scan::Plan> part_;
};

/// What a pipe's body reads and writes now. Make and use it within the pipe's scope. It contacts no broker.
struct Route {
  Route(State& state, hiveql::PipeBody pipe_body);

  /// Null for APPLY CHANGES.
  [[nodiscard]] const hiveql::Insert* insert() const { return std::get_if<hiveql::Insert>(&body.statement); }
  /// Empty unless the target is a topic.
  [[nodiscard]] std::optional<pipes::PositionTopic> position_topic(State& state, const catalog::Pipe& pipe) const;

  hiveql::PipeBody body;
  hiveql::TableName source_name;
  std::shared_ptr<const scan::Table> source;
  /// Whether the result depends on which records a run takes.
  bool is_per_run = false;
  /// The other Kafka tables that it reads.
  std::vector<std::string> read_whole;

  // For an INSERT.
  catalog::Table target;
  /// Null unless the target is a topic.
  std::shared_ptr<const scan::Table> target_topic;
  engine::ColumnMapping mapping;

  std::optional<hiveql::TableName> bad_records;
};

std::shared_ptr<kafka::Cluster> producers_cluster(State& state, const scan::Table& topic);
/// Compiles a Kafka table with some properties in place of its own.
std::shared_ptr<const scan::Table> compile_with(State& state, catalog::Table table, const Properties& properties);

}  // namespace dipper::session

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/dimension/first_steps.h"
#include "engine/dimension/log_steps.h"
#include "execution/result.h"
#include "tables/changes/editor.h"
#include "tables/debezium/batch.h"

namespace dipper::tables {

/// How many keys had each outcome.
struct ChangeCounts {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t unchanged = 0;

  ChangeCounts& operator+=(const ChangeCounts& more);
  [[nodiscard]] std::int64_t changed() const { return inserted + updated + deleted; }
  [[nodiscard]] execution::Result result() const;
};

/// Thrown for a change whose earlier half may be among the records that follow those of the batch.
class IncompleteBatch : public Error {
 public:
  explicit IncompleteBatch(const Error& error) : Error(error) {}
};

/// One APPLY CHANGES, as part of a transaction. The arguments must outlive the applier. Calls throw Error.
class ChangeApplier {
 public:
  /// Locks the statement's tables and `others_to_lock`, checks the statement, and starts creating any missing table.
  /// `part` is what a pipe reads of its source, for which `names` must stand too.
  ChangeApplier(const ReadScope& scope, Transaction& transaction, hiveql::ApplyChanges apply, engine::Names& names,
                const scan::Plan* part = nullptr, std::vector<catalog::Table> others_to_lock = {});

  ChangeCounts apply();
  // These four are those of TableEditor, for all the statement's tables. Call them after `apply`.
  iceberg::SnapshotUpdate* snapshot() { return targets_[0].editor->snapshot(); }
  void commit();
  void record();
  [[nodiscard]] TableEditor::Written written() const;
  /// How Debezium's records are read, or null for any other source.
  [[nodiscard]] const scan::Plan* envelopes() const { return debezium_ ? &debezium_->plan() : nullptr; }

 private:
  struct Target {
    int type;
    catalog::Table table;
    std::optional<engine::dimension::Roles> roles;
    std::unique_ptr<TableEditor> editor;
  };

  [[nodiscard]] bool has_source() const { return !debezium_ || debezium_->has_columns(); }
  Target find_target(const hiveql::TableName& name, int type);
  /// Runs a step for each target, and names the target in its errors.
  void for_each_target(const std::function<void(Target&)>& step);
  void prepare_all(engine::Names& names);
  void prepare(Target& target, const std::vector<Field>& source);
  std::unique_ptr<engine::dimension::Steps> steps_for(const Target& target);
  void judge(const engine::dimension::Steps& steps);
  void refuse_nulls(const engine::dimension::Steps& steps);
  void refuse_clashes(const engine::dimension::Steps& steps);
  void judge_log(engine::dimension::LogSteps& steps, const Target& target);
  ChangeCounts apply_to(const Target& target);
  ChangeCounts fill(const Target& target, engine::dimension::FirstSteps& steps);
  /// Throws if the query finds an event.
  void refuse_any(engine::Translation query, std::string_view problem, std::string hint);
  void write(const Target& target, const TablePart& part, engine::dimension::Held id, engine::Translation changes);

  const ReadScope& scope_;
  Transaction& transaction_;
  hiveql::ApplyChanges apply_;
  std::optional<debezium::Batch> debezium_;
  std::vector<Target> targets_;
  engine::Translation events_;
};

}  // namespace dipper::tables

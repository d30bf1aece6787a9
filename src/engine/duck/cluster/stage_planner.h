#pragma once

#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/duck/cluster/plan_edits.h"
#include "engine/duck/planning.h"
#include "engine/tasks/fragment.h"

namespace dipper::engine::duck {

/// Cuts the running job's optimised plan into stages, from the leaves up, and starts each stage once it is complete.
/// Wherever rows must move, the steps below become a stage, and a scan of the stage's exchange replaces them.
/// Call exactly one public function, once. Each throws Error.
class StagePlanner {
 public:
  struct Held {
    /// SQL that reads the held rows. Valid until the statement ends.
    std::string query;
    std::uint64_t rows = 0;
  };

  explicit StagePlanner(duckdb::Connection& connection);

  /// The part of the plan that the driver runs. That part reads the last stages' rows as they arrive.
  NamedPlan for_driver();
  /// Describes the stages without starting any.
  std::vector<std::string> explain();
  std::uint64_t write(const FileTarget& target);
  Held hold();
  Stage divide();

 private:
  /// Where a step runs, together with the steps that remain below it.
  struct Part {
    /// Empty if the part runs on the driver. The stage has no fragment yet.
    std::optional<Stage> stage;
    std::optional<Fragment::FileScan> scan;
    /// The most rows that the part is likely to produce.
    double rows = 0;
    /// Whether the part reads rows that a step above it provides, and so cannot run as a separate stage.
    bool is_pinned = false;
  };

  /// Rows that several scans read, such as a common table's. `kept` is empty if the rows stay in the driver's plan.
  struct Shared {
    std::optional<Stage> kept;
    double rows = 0;
  };

  // stage_planner.cpp: the entry points, and the ways to move rows. A function that moves rows replaces `step`.
  Part cut_root();
  [[nodiscard]] bool is_small(const Part& part) const;
  [[nodiscard]] std::size_t slots() const { return distribution_.cluster->slots(); }
  Stage seal(Plan step, Part part, Fragment fragment, const std::string& fate);
  Plan swap_for_exchange(Plan& step, std::int64_t id, std::string origin);
  Part to_driver(Plan& step, Part part, std::string_view reason = {});
  /// Packs a small part's rows. Past `small_bytes`, returns empty and makes `part` a large part on the driver.
  std::optional<std::vector<std::string>> broadcast(Plan& step, Part& part);
  /// Moves a small part from the driver to the cluster. Returns any other part unchanged.
  Part to_cluster(Plan& step, Part part);
  /// Sends the inputs' rows with equal keys to the same task. Only the last input may share witnesses.
  Part shuffle(duckdb::vector<Plan>& inputs, std::vector<Part> parts, std::vector<Terms> keys, bool with_witnesses);
  /// Brings rows with equal keys together, on the driver if there are few or no keys.
  Part bring_together(duckdb::LogicalOperator& step, Part input, Terms keys, std::string_view without_keys);
  Shared keep(Plan& step, Part part);
  Part read_kept(Plan& step, const Shared& shared);
  [[nodiscard]] Part chained_to(const Stage& kept, double rows) const;
  void rename_columns(duckdb::LogicalOperator& step);
  void note_renamed(const duckdb::vector<duckdb::ColumnBinding>& from, duckdb::LogicalOperator& to);
  idx_t new_table() { return next_table_++; }

  // steps.cpp
  Part cut(Plan& step);
  Part cut_step(Plan& step, std::vector<Part> inputs);
  Part cut_leaf(Plan& step);
  Part cut_scan(Plan& step);
  Part on_driver(duckdb::LogicalOperator& step, std::vector<Part> inputs, std::string_view reason);
  Part cut_limit(duckdb::LogicalOperator& step, Part input);
  Part cut_distinct(duckdb::LogicalOperator& step, Part input);
  Part cut_window(Plan& step, Part input);
  Part cut_set_operation(Plan& step, std::vector<Part> inputs);
  Part cut_common_table(Plan& step);

  // aggregates.cpp
  Part cut_aggregate(Plan& step, Part input);
  /// Rewrites the step as a projection over an upper aggregate over a lower aggregate. Returns upper, then lower.
  std::pair<Plan&, Plan&> halve(Plan& step);

  // joins.cpp
  Part cut_join(duckdb::LogicalOperator& step, std::vector<Part> inputs);
  Part cut_correlated(Plan& step);
  Part cut_outer_values(Plan& step);

  duckdb::Connection& connection_;
  RunningJob& running_;
  const Distribution& distribution_;
  NamedPlan root_;
  /// New table indexes start far above any that DuckDB's binder assigns.
  idx_t next_table_ = idx_t{1} << 40;
  duckdb::column_binding_map_t<duckdb::ColumnBinding> renamed_;
  std::map<idx_t, Shared> common_tables_;

  /// The outer rows of a correlated subquery that is being cut, and the outer columns that the subquery reads.
  struct Outer {
    Shared rows;
    duckdb::vector<duckdb::LogicalType> types;
    std::vector<std::size_t> columns;
  };
  std::vector<Outer> outer_;

  /// The lines of EXPLAIN's output. Empty if the stages really run.
  std::optional<std::vector<std::string>> lines_;
  std::vector<std::string> driver_reasons_;
};

}  // namespace dipper::engine::duck

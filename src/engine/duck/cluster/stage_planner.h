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

/// Cuts the running job's optimised plan into stages, from the leaves up, and starts each as soon as it is whole.
/// Wherever rows must move, the steps below become a stage, and a scan of their exchange takes their place.
/// Call one of the public functions, once. They throw Error.
class StagePlanner {
 public:
  struct Held {
    /// Reads the rows until the statement ends.
    std::string query;
    std::uint64_t rows = 0;
  };

  explicit StagePlanner(duckdb::Connection& connection);

  /// What is left of the plan, which takes the last stages' rows as they come.
  NamedPlan for_driver();
  /// Starts nothing.
  std::vector<std::string> explain();
  std::uint64_t write(const FileTarget& target);
  Held hold();
  Stage divide();

 private:
  /// Where a step runs, with all that is still below it.
  struct Part {
    /// Empty on the driver. It has no fragment yet.
    std::optional<Stage> stage;
    std::optional<Fragment::FileScan> scan;
    /// The most rows that it is likely to give.
    double rows = 0;
    /// Whether it reads what a step above it provides, and so cannot run apart.
    bool is_pinned = false;
  };

  /// Rows that several scans read, such as a common table's. Empty if they stay in the driver's plan.
  struct Shared {
    std::optional<Stage> kept;
    double rows = 0;
  };

  // cutter.cpp: the entries, and the ways in which rows move. Each of those replaces the step.
  Part cut_root();
  [[nodiscard]] bool is_small(const Part& part) const;
  [[nodiscard]] std::size_t slots() const { return distribution_.cluster->slots(); }
  Stage seal(Plan step, Part part, Fragment fragment, const std::string& fate);
  Plan swap_for_exchange(Plan& step, std::int64_t id, std::string origin);
  Part to_driver(Plan& step, Part part, std::string_view reason = {});
  /// For a small part. If it turns out large, this is empty, and the part is a large one on the driver.
  std::optional<std::vector<std::string>> broadcast(Plan& step, Part& part);
  /// Only a small part moves.
  Part to_cluster(Plan& step, Part part);
  /// Rows of the step's inputs with equal keys meet in one task. Only the last input may share witnesses.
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
  /// Makes the step a projection of an upper aggregate of a lower one, which it returns in that order.
  std::pair<Plan&, Plan&> halve(Plan& step);

  // joins.cpp
  Part cut_join(duckdb::LogicalOperator& step, std::vector<Part> inputs);
  Part cut_correlated(Plan& step);
  Part cut_outer_values(Plan& step);

  duckdb::Connection& connection_;
  RunningJob& running_;
  const Distribution& distribution_;
  NamedPlan root_;
  /// Far above the binder's.
  idx_t next_table_ = idx_t{1} << 40;
  duckdb::column_binding_map_t<duckdb::ColumnBinding> renamed_;
  std::map<idx_t, Shared> common_tables_;

  /// The outer rows of each correlated subquery that is being cut, and which of their columns it reads.
  struct Outer {
    Shared rows;
    duckdb::vector<duckdb::LogicalType> types;
    std::vector<std::size_t> columns;
  };
  std::vector<Outer> outer_;

  /// EXPLAIN's, or empty when stages run.
  std::optional<std::vector<std::string>> lines_;
  std::vector<std::string> driver_reasons_;
};

}  // namespace dipper::engine::duck

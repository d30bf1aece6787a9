#pragma once

#include <duckdb/function/function.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include <functional>
#include <memory>
#include <vector>

#include "scan/split_queue.h"

namespace dipper::engine::duck {

/// The bind data of a topic's scan.
struct BoundTopic final : duckdb::FunctionData {
  explicit BoundTopic(scan::Plan of) : plan(std::move(of)) {}

  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<BoundTopic>(plan); }
  [[nodiscard]] bool Equals(const FunctionData& other) const override {
    const scan::Plan& theirs = other.Cast<BoundTopic>().plan;
    return plan.table->definition() == theirs.table->definition() && plan.ranges == theirs.ranges &&
           plan.filter == theirs.filter;
  }
  [[nodiscard]] bool SupportStatementCache() const override { return false; }

  scan::Plan plan;

  // The members below belong to the final plan, so `Copy` leaves them out.
  /// Runtime filters from the other sides of joins. Each function is called when the scan starts.
  std::vector<std::function<scan::Predicate()>> joined;
  std::shared_ptr<const scan::Leaders> leaders;
};

/// Null unless the step scans a topic.
inline BoundTopic* topic_read_by(duckdb::LogicalOperator& step) {
  if (step.type != duckdb::LogicalOperatorType::LOGICAL_GET) return nullptr;
  return dynamic_cast<BoundTopic*>(step.Cast<duckdb::LogicalGet>().bind_data.get());
}

}  // namespace dipper::engine::duck

#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "engine/translation.h"
#include "pipes/plan.h"

namespace dipper::pipes {

/// Copies the records that a pipe's source skips to a table of their own, which is of the target's kind. The scope and
/// the plan must outlive the object. Calls throw Error.
class BadRecords {
 public:
  BadRecords(const ReadScope& scope, const catalog::Pipe& pipe, const PipePlan& plan, const hiveql::TableName& name);

  [[nodiscard]] const catalog::Table& table() const { return table_; }
  /// Only if the table is a topic.
  [[nodiscard]] const scan::Table& topic() const { return *topic_; }

  [[nodiscard]] engine::Translation rows(const scan::Plan& part) const;
  /// Whether the pipe's query has met a bad record since the last `copy`.
  [[nodiscard]] bool has_met_any() const { return scope_.snapshots.topics().counters().bad_records != copied_; }
  /// Call it after the pipe's own query. Reads the part again only if that met a bad record.
  void copy(const scan::Plan& part, const std::function<void(engine::Translation)>& write);

 private:
  const ReadScope& scope_;
  const PipePlan& plan_;
  catalog::Table table_;
  std::shared_ptr<const scan::Table> topic_;
  hiveql::Insert insert_;
  std::uint64_t copied_ = 0;
};

}  // namespace dipper::pipes

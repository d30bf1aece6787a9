#pragma once

#include <optional>

#include "pipes/bad_records.h"
#include "pipes/target.h"

namespace dipper::pipes {

/// What the kinds of target share.
class BasicTarget : public PipeTarget {
 public:
  BasicTarget(const WriteScope& of, const catalog::Pipe& stored, const PipePlan& way)
      : scope(of), pipe(stored), plan(way), committed(stored.position) {
    if (plan.bad_records) bad.emplace(scope, pipe, plan, *plan.bad_records);
  }

  [[nodiscard]] const Position& position() const override { return committed; }

  engine::Translation inserted_rows(tables::Binder& binder) const {
    return engine::translate_insert(plan.insert()->query, plan.mapping, binder, scope.dialect);
  }
  /// The part as the body has read it, which for Debezium's records is not by the source's own columns.
  static scan::Plan read_as(const scan::Plan& part, const std::optional<tables::ChangeApplier>& applier) {
    const scan::Plan* envelopes = applier ? applier->envelopes() : nullptr;
    return {envelopes != nullptr ? envelopes->table : part.table, part.snapshot, part.ranges};
  }
  /// Copies the position to the catalog, for a target that holds it. The copy has no moment in the commit log.
  void remember() {
    edit_pipe(scope, pipe, [&](catalog::Pipe& stored) { stored.position = committed; });
  }

  const WriteScope& scope;
  const catalog::Pipe& pipe;
  const PipePlan& plan;
  Position committed;
  std::optional<BadRecords> bad;
};

}  // namespace dipper::pipes

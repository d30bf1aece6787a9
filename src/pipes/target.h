#pragma once

#include <memory>

#include "pipes/plan.h"
#include "tables/folder/apply_changes.h"

namespace dipper::pipes {

/// Where a pipe's rows and position commit together. Use it within the pipe's scope, and with its lock. The state, the
/// pipe and the route must outlive it. Calls throw Error.
class PipeTarget {
 public:
  /// Ends whatever a killed run left under way.
  static std::unique_ptr<PipeTarget> open(const WriteScope& scope, const catalog::Pipe& pipe, const PipePlan& plan);
  virtual ~PipeTarget() = default;

  /// What has been committed.
  [[nodiscard]] virtual const Position& position() const = 0;
  /// Writes what the body makes of a part of the source, and the position after it, to which it adds the rows. For an
  /// INSERT, the rows count as inserted. The statement must hold no snapshot of files.
  virtual tables::ChangeCounts commit(const scan::Plan& part, Position next) = 0;
};

/// The position's `targets`, as they are now.
Properties identify_targets(const ReadScope& scope, const PipePlan& plan, const Position& position);

/// The rows that `pipe_rows` shows: the target's, and those of the records that are not copied yet.
engine::PipeRows read_pipe(const ReadScope& scope, const hiveql::TableName& name);

/// Throws unless the table can take the pipe's bad records.
void check_bad_records(const ReadScope& scope, const catalog::Pipe& pipe, const PipePlan& plan,
                       const hiveql::TableName& table);

}  // namespace dipper::pipes

#pragma once

#include <memory>

#include "pipes/plan.h"
#include "tables/changes/apply_changes.h"

namespace dipper::pipes {

/// Commits a pipe's rows and position together. Use the target under a `RunAsPipe`, while holding the pipe's lock. The
/// scope, the pipe and the pipe plan must outlive the target. Calls throw Error.
class PipeTarget {
 public:
  /// Opens the target, and ends any work that a killed run left unfinished.
  static std::unique_ptr<PipeTarget> open(const WriteScope& scope, const catalog::Pipe& pipe, const PipePlan& plan);
  virtual ~PipeTarget() = default;

  /// The last committed position.
  [[nodiscard]] virtual const Position& position() const = 0;
  /// Throws OffsetsDeleted if the target cannot tell which records it holds.
  virtual void check_position() const {}
  /// Stores the position of a MOVE TO in the target, if that holds the position. The caller stores it in the catalog.
  virtual void move(const Position& /*moved*/) {}
  /// Runs the body on a part of the source, and commits the rows together with `next`, whose row count is increased. An
  /// INSERT's rows count as inserted. The statement must hold no snapshot of files. If another copy of the pipe commits
  /// first, nothing is written, and the position becomes the other copy's.
  virtual tables::ChangeCounts commit(const scan::Plan& part, Position next) = 0;
};

/// The current identities of the pipe's targets, in the form of `Position::targets`.
Properties identify_targets(const ReadScope& scope, const PipePlan& plan, const Position& position);

/// The rows that `pipe_rows` shows: the target's rows, and the rows from records that are not copied yet.
engine::PipeRows read_pipe(const ReadScope& scope, const hiveql::TableName& name);

/// Throws unless the table can take the pipe's bad records.
void check_bad_records(const ReadScope& scope, const catalog::Pipe& pipe, const PipePlan& plan,
                       const hiveql::TableName& table);

}  // namespace dipper::pipes

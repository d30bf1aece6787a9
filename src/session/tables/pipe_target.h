#pragma once

#include <memory>

#include "session/statements/apply_changes.h"
#include "session/tables/route.h"

namespace dipper::session {

/// Where a pipe's rows and position commit together. Use it within the pipe's scope, and with its lock. The state, the
/// pipe and the route must outlive it. Calls throw Error.
class PipeTarget {
 public:
  /// Ends whatever a killed run left under way.
  static std::unique_ptr<PipeTarget> open(State& state, const catalog::Pipe& pipe, const Route& route);
  virtual ~PipeTarget() = default;

  /// What has been committed.
  [[nodiscard]] virtual const pipes::Position& position() const = 0;
  /// Writes what the body makes of a part of the source, and the position after it, to which it adds the rows. For an
  /// INSERT, the rows count as inserted. The statement must hold no snapshot of files.
  virtual ChangeCounts commit(const scan::Plan& part, pipes::Position next) = 0;
};

/// The position's `targets`, as they are now.
Properties identify_targets(State& state, const Route& route, const pipes::Position& position);

/// Makes the table for bad records if it is missing, and checks that it can take them.
void prepare_bad_records(State& state, const catalog::Pipe& pipe, const Route& route);

}  // namespace dipper::session

// Fixes the moment that `pipe_rows` shows.
#include <fmt/format.h>

#include "pipes/table_position.h"
#include "pipes/target.h"
#include "tables/folder/file_tables.h"
#include "tables/iceberg/source.h"

namespace dipper::pipes {
namespace {

engine::PipeRows rows_now(const ReadScope& scope, const catalog::Pipe& pipe) {
  const RunAsPipe as_pipe(scope, pipe, RunAsPipe::Rights::Readers);
  const int restrictions = scope.policies.restrictions();
  const PipePlan plan(scope, pipe);
  if (plan.insert() == nullptr || plan.is_per_run) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("the pipe `{}` {}, so its target and its new records do not add up to one table", pipe.name,
                            plan.insert() == nullptr ? "applies changes" : "gives a result for each run"),
                Hint{"RUN PIPE, and read its target"});
  }
  // Masked rows and rows as they were copied would not add up either.
  scope.access.require(Right::Select, plan.target);
  scope.policies.require_unmasked(plan.target);
  if (scope.policies.restrictions() > restrictions) {
    scope.access.deny("UNMASKED SELECT", pipe.database + "/" + pipe.name,
                      "pipe_rows needs all of each table that the pipe reads");
  }
  engine::PipeRows rows{.query = plan.insert()->query, .mapping = plan.mapping, .dialect = scope.dialect};
  Position position = pipe.position;
  if (std::optional<PositionTopic> positions = plan.position_topic(scope, pipe)) {
    const scan::Snapshot& before = scope.snapshots.topics().snapshot(*plan.target_topic);
    const PositionTopic::Reading reading = positions->read();
    position = reading.position;
    rows.target = engine::TopicTable{plan.target_topic, std::make_shared<scan::Plan>(scan::Plan::whole(
                                                            plan.target_topic, positions->target_at(reading, before)))};
  } else if (plan.target_metadata) {
    position = position_in(*plan.target_metadata, pipe);
    rows.target = engine::FileTable{iceberg_rows(scope, plan.target)};
  } else {
    rows.target = engine::FileTable{rows_of(scope, plan.target)};
  }
  const scan::Snapshot& source = scope.snapshots.topics().snapshot(*plan.source);
  check_nothing_lost(pipe, position, source);
  check_same_targets(pipe, position, identify_targets(scope, plan, position));
  const Ranges unread = plan.is_source_blank() ? Ranges() : pipes::unread(position, source);
  check_same_records(pipe, position,
                     {scope.snapshots.topics().cluster(*plan.source), source.info, &scope.context.cancellation}, source,
                     unread);
  rows.names = std::make_shared<tables::Binder>(plan.binder(scope, {plan.source, source, unread}));
  return rows;
}

}  // namespace

engine::PipeRows read_pipe(const ReadScope& scope, const hiveql::TableName& name) {
  const std::int64_t version = scope.snapshots.at(scope.context.instance.home())->version();
  const catalog::Pipe stored = require_pipe(scope, name);
  if (stored.version > version) {
    throw Error(ErrorCode::Conflict,
                fmt::format("the pipe `{}` committed while the statement was starting", stored.name),
                Hint{"run the statement again"});
  }
  try {
    return rows_now(scope, stored);
  } catch (const Error& error) {
    throw error.unplaced().at(name.position);
  }
}

}  // namespace dipper::pipes

// Fixes the moment that `pipe_rows` shows.
#include <fmt/format.h>

#include "hiveql/parser.h"
#include "session/tables/pipe_target.h"

namespace dipper::session {
namespace {

engine::PipeRows rows_now(State& state, const catalog::Pipe& pipe) {
  const PipeScope scope(state, pipe, PipeScope::Rights::Readers);
  const int restrictions = state.access.restrictions();
  const Route route(state, hiveql::parse_pipe_body(pipe.body));
  if (route.insert() == nullptr || route.is_per_run) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("the pipe `{}` {}, so its target and its new records do not add up to one table", pipe.name,
                            route.insert() == nullptr ? "applies changes" : "gives a result for each run"),
                Hint{"RUN PIPE, and read its target"});
  }
  // Masked rows and rows as they were copied would not add up either.
  state.access.require(Right::Select, route.target);
  state.access.require_unmasked(route.target);
  if (state.access.restrictions() > restrictions) {
    state.access.deny("UNMASKED SELECT", pipe.database + "/" + pipe.name,
                      "pipe_rows needs all of each table that the pipe reads");
  }
  engine::PipeRows rows{.query = route.insert()->query, .mapping = route.mapping, .dialect = state.dialect};
  pipes::Position position = pipe.position;
  if (std::optional<pipes::PositionTopic> positions = route.position_topic(state, pipe)) {
    const scan::Snapshot& before = state.scans->snapshot(*route.target_topic);
    const pipes::PositionTopic::Reading reading = positions->read();
    position = reading.position;
    rows.target = engine::TopicTable{
        route.target_topic,
        std::make_shared<scan::Plan>(scan::Plan::whole(route.target_topic, positions->target_at(reading, before)))};
  } else {
    rows.target = engine::FileTable{state.rows_of(route.target)};
  }
  const scan::Snapshot& source = state.scans->snapshot(*route.source);
  pipes::check_nothing_lost(pipe, position, source);
  pipes::check_same_targets(pipe, position, identify_targets(state, route, position));
  const pipes::Ranges unread = pipes::unread(position, source);
  pipes::check_same_records(pipe, position, {state.scans->cluster(*route.source), source.info, &state.cancellation},
                            source, unread);
  rows.names = std::make_shared<Feed>(state, route.source_name, scan::Plan{route.source, source, unread});
  return rows;
}

}  // namespace

std::shared_ptr<const engine::PipeRows> State::pipe(const hiveql::TableName& name, const std::string& in_database) {
  const TableKey key{name.database.empty() ? in_database : name.database, name.name};
  if (const auto known = pipes_.find(key); known != pipes_.end()) return known->second;
  const std::int64_t version = snapshot_at(service.home())->version();
  const catalog::Pipe stored = require_pipe(*this, {key.first, key.second, name.position});
  if (stored.version > version) {
    throw Error(ErrorCode::Conflict,
                fmt::format("the pipe `{}` committed while the statement was starting", stored.name),
                Hint{"run the statement again"});
  }
  try {
    return pipes_[key] = std::make_shared<engine::PipeRows>(rows_now(*this, stored));
  } catch (const Error& error) {
    throw error.unplaced().at(name.position);
  }
}

}  // namespace dipper::session

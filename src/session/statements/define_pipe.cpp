// CREATE, ALTER and DROP PIPE.
#include <fmt/format.h>

#include <algorithm>

#include "common/overloaded.h"
#include "common/random_id.h"
#include "engine/translation.h"
#include "engine/typing/convert_value.h"
#include "hiveql/parser.h"
#include "scan/broker_time_index.h"
#include "session/statements/statements.h"
#include "session/tables/pipe_target.h"

namespace dipper::session {
namespace {

using catalog::Pipe;
using hiveql::AlterPipe;
using hiveql::PipePlace;

/// Epoch milliseconds, rounded up.
std::int64_t time_of(State& state, const hiveql::Expr& expr) {
  const engine::Typed given = engine::evaluate_constant(expr, state, state.dialect);
  if (given.is_known() && given.type.is_integer()) return given.constant.value().integer();
  if (given.is_known() && (given.type.is_time() || given.type.is_text())) {
    const Value time = engine::convert_value(given.constant.value(), given.type, Kind::Instant, state.dialect.zone);
    if (!time.is_null()) return (time.integer() + 999) / 1000;
  }
  throw Error(
      ErrorCode::WrongType, "this is no place in a topic",
      Hint{
          "write EARLIEST, LATEST, OFFSETS (0 = 17, ...), a time such as '2031-04-09 12:00:00', or epoch milliseconds"},
      expr.position);
}

/// A partition that OFFSETS leaves out stays where it is, unless the topic is another.
pipes::Position moved(State& state, const Route& route, pipes::Position position, const PipePlace& place) {
  const std::int64_t time = place.time ? time_of(state, *place.time) : 0;
  const scan::Snapshot& source = state.scans->snapshot(*route.source);
  const std::string id = pipes::id_text(source.info.topic);
  const bool is_another = std::exchange(position.topic_id, id) != id;
  ++position.sequence;
  position.offsets.resize(source.logs.size());
  scan::BrokerTimeIndex times(state.scans->cluster(*route.source), source, state.cancellation);
  for (const auto& [partition, log] : source.logs) {
    std::int64_t& offset = position.offsets[partition];
    if (is_another || place.kind == PipePlace::Kind::Earliest) offset = log.begin;
    if (place.kind == PipePlace::Kind::Latest) offset = log.end;
    if (place.kind == PipePlace::Kind::Time) offset = times.first_at(partition, time);
  }
  for (const auto& [partition, offset] : place.offsets) {
    const auto refuse = [&](const std::string& problem) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("topic '{}' {}", source.info.topic.name, problem),
                  place.position);
    };
    if (partition >= std::ssize(source.logs)) {
      refuse(fmt::format("has no partition {}, only 0 to {}", partition, source.logs.size() - 1));
    }
    const kafka::OffsetRange log = source.logs[partition].offsets;
    if (offset < log.begin || offset > log.end) {
      refuse(fmt::format("has no offset {} in partition {}, only {} to {}", offset, partition, log.begin, log.end));
    }
    position.offsets[partition] = offset;
  }
  // A move accepts whatever has become of the source and the targets.
  pipes::Ranges passed;
  for (const auto& [partition, log] : source.logs) {
    passed.push_back({partition, {log.begin, std::min(position.offsets[partition], log.end)}});
  }
  position.marks.clear();
  position.targets.clear();
  pipes::mark(position, {state.scans->cluster(*route.source), source.info, &state.cancellation}, passed);
  position.caught_up = scan::total_offsets(passed) == 0 ? 0 : state.dialect.now;
  return position;
}

void set_body(State& state, Pipe& pipe, const hiveql::PipeBody& body) {
  pipe.body = body.text;
  pipe.body_database = state.database;
  if (pipe.owner == state.access.user()) pipe.role = state.access.role();
  pipe.settings = state.settings.for_pipes();
}

void set_owner(State& state, Pipe& pipe, const std::string& user) {
  pipe.owner = user;
  pipe.role = Preferences().role;
  pipe.skips_grants = state.service.access_control() != nullptr && !state.service.checks_grants();
}

/// Makes the tables that a pipe's body needs, and commits `edit` with those of APPLY CHANGES.
void commit_with_tables(State& state, const Pipe& pipe, const Route& route, const std::function<void()>& edit) {
  authorize_writes(state, route);
  for (const std::string& name : route.read_whole) {
    state.notice(
        fmt::format("the pipe's source is `{}`, the first Kafka table that it names; each step reads all of `{}`",
                    route.source_name.name, name));
  }
  prepare_bad_records(state, pipe, route);
  state.release_tables();
  Transaction transaction(state);
  std::optional<ChangeApplier> applier;
  if (const auto* apply = std::get_if<hiveql::ApplyChanges>(&route.body.statement)) {
    applier.emplace(state, transaction, *apply, state);
  }
  transaction.commit([&] {
    if (applier) applier->record();
    edit();
  });
}

/// The stored body's positions mean nothing in the statement.
Route stored_route(State& state, const Pipe& pipe) {
  try {
    return {state, hiveql::parse_pipe_body(pipe.body)};
  } catch (const Error& error) {
    throw error.within(fmt::format("in the pipe `{}`", pipe.name));
  }
}

void move(State& state, Pipe pipe, const PipePlace& place) {
  const ByteLocks lock = lock_pipe(state, pipe);
  const PipeScope scope(state, pipe);
  const Route route = stored_route(state, pipe);
  const pipes::Position position = moved(state, route, PipeTarget::open(state, pipe, route)->position(), place);
  edit_pipe(state, pipe, [&](Pipe& stored) {
    set_position(state, stored, position);
    stored.last_error.clear();
  });
}

/// `body` is null unless the change gives a new one.
void redefine(State& state, Pipe pipe, const hiveql::PipeBody* body, const std::function<void(Pipe&)>& change) {
  const ByteLocks lock = lock_pipe(state, pipe);
  change(pipe);
  const PipeScope scope(state, pipe);
  commit_with_tables(state, pipe, body != nullptr ? Route(state, *body) : stored_route(state, pipe), [&] {
    edit_pipe(state, pipe, [&](Pipe& stored) {
      std::tie(stored.body, stored.body_database, stored.role, stored.settings, stored.properties) =
          std::tie(pipe.body, pipe.body_database, pipe.role, pipe.settings, pipe.properties);
      stored.last_error.clear();
    });
  });
}

/// Aborts any transaction that a killed run left open, and deletes the positions. A cluster that is gone, or a table,
/// must not keep a pipe from being dropped.
void clear_away_topic(State& state, const Pipe& pipe) {
  if (pipe.position.target_id.empty()) return;
  try {
    const PipeScope scope(state, pipe);
    const Route route = stored_route(state, pipe);
    PipeTarget::open(state, pipe, route);
    if (std::optional<pipes::PositionTopic> positions = route.position_topic(state, pipe)) positions->remove();
  } catch (const Error& error) {
    state.cancellation.check();
    state.notice(fmt::format("delete the topic '{}' on the target's cluster yourself: {}",
                             pipes::position_topic_name(pipe), error.what()));
  }
}

}  // namespace

Result run(State& state, const hiveql::CreatePipe& create) {
  const auto [database, name] = state.key_of(create.name);
  const auto exists = [&] {
    state.require_database(database);
    if (!state.catalog.find_pipe(database, name)) return false;
    if (create.if_not_exists) return true;
    throw Error(ErrorCode::AlreadyExists, fmt::format("the pipe `{}` already exists", name),
                Hint{"ALTER PIPE ... AS changes its body and keeps its position"}, create.name.position);
  };
  if (exists()) return {};
  Pipe pipe{.database = database,
            .name = name,
            .id = random_id(24),
            .every_seconds = create.every_seconds,
            .properties = create.properties};
  set_owner(state, pipe, state.access.user());
  set_body(state, pipe, create.body);
  const PipeScope scope(state, pipe);
  const Route route(state, create.body);
  authorize_writes(state, route);
  pipes::Position position = moved(state, route, {}, create.start);
  if (route.target_topic) {
    producers_cluster(state, *route.target_topic)
        ->describe_or_create(route.target_topic->topic(), state.notice, state.cancellation);
    pipes::cover(position, state.scans->snapshot(*route.target_topic));
  }
  commit_with_tables(state, pipe, route, [&] {
    if (exists()) return;
    set_position(state, pipe, position);
    state.catalog.put_pipe(pipe);
  });
  return {};
}

Result run(State& state, const AlterPipe& alter) {
  const Pipe pipe = require_pipe(state, alter.name);
  const auto pause = [&](const AlterPipe::Pause& action) {
    edit_pipe(state, pipe, [&](Pipe& stored) {
      stored.paused = action.paused;
      if (!action.paused) stored.last_error.clear();
    });
  };
  const auto schedule = [&](const AlterPipe::Schedule& action) {
    edit_pipe(state, pipe, [&](Pipe& stored) { stored.every_seconds = action.every_seconds; });
  };
  const auto set = [&](const AlterPipe::SetProperties& action) {
    redefine(state, pipe, nullptr, [&](Pipe& changed) {
      for (const auto& [key, value] : action.properties) changed.properties[key] = value;
    });
  };
  const auto unset = [&](const AlterPipe::UnsetProperties& action) {
    redefine(state, pipe, nullptr, [&](Pipe& changed) {
      for (const std::string& key : action.keys) changed.properties.erase(key);
    });
  };
  const auto replace = [&](const hiveql::PipeBody& body) {
    redefine(state, pipe, &body, [&](Pipe& changed) { set_body(state, changed, body); });
  };
  const auto hand_over = [&](const AlterPipe::SetOwner& action) {
    Pipe held = pipe;
    const ByteLocks lock = lock_pipe(state, held);
    edit_pipe(state, held, [&](Pipe& stored) {
      set_owner(state, stored, action.user);
      stored.last_error.clear();
    });
  };
  std::visit(Overloaded{pause, schedule, set, unset, hand_over, replace,
                        [&](const PipePlace& place) { move(state, pipe, place); }},
             alter.action);
  return {};
}

Result run(State& state, const hiveql::DropPipe& drop) {
  const auto [database, name] = state.key_of(drop.name);
  if (drop.if_exists && !state.catalog.find_pipe(database, name)) return {};
  Pipe pipe = require_pipe(state, drop.name);
  const ByteLocks lock = lock_pipe(state, pipe);
  clear_away_topic(state, pipe);
  state.catalog.remove_pipe(database, name);
  return {};
}

}  // namespace dipper::session

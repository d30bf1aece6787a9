// RUN PIPE.
#include <fmt/format.h>

#include <chrono>

#include "common/strings/utf8.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "session/statements/statements.h"
#include "session/tables/pipe_target.h"

namespace dipper::session {
namespace {

using catalog::Pipe;

/// Copies up to where the source ended when the run began.
void copy(State& state, const Pipe& pipe, const Route& route, ChangeCounts& counts) {
  const std::unique_ptr<PipeTarget> target = PipeTarget::open(state, pipe, route);
  const scan::Snapshot& source = state.scans->snapshot(*route.source);
  const kafka::ReaderSource log{state.scans->cluster(*route.source), source.info, &state.cancellation};
  const Properties targets = identify_targets(state, route, target->position());
  pipes::check_continuous(pipe, target->position(), source);
  pipes::check_same_targets(pipe, target->position(), targets);
  pipes::check_same_records(pipe, target->position(), log, source, source.logs);
  if (pipes::unread(target->position(), source).empty()) {
    edit_pipe(state, pipe, [&](Pipe& stored) {
      stored.position.caught_up = state.dialect.now;
      stored.position.targets = targets;
    });
    return;
  }
  // A first read from the start needs only the tombstones that are written after it begins.
  const bool is_first = target->position().caught_up == 0;
  const Properties settings =
      is_first ? Properties() : log.cluster->topic_settings(route.source->topic(), state.cancellation);
  const std::int64_t step =
      route.is_per_run ? INT64_MAX : std::max<std::int64_t>(state.settings.number("dipper.pipe.step.offsets"), 1);
  for (pipes::Ranges rest; !(rest = pipes::unread(target->position(), source)).empty();) {
    state.release_tables();
    try {
      const pipes::Ranges ranges = pipes::first_step(rest, step);
      pipes::Position next = pipes::after(target->position(), ranges);
      next.targets = targets;
      if (is_first || ranges == rest) next.caught_up = state.dialect.now;
      // In this order, a log that changes at any moment fails either this check or the next.
      pipes::mark(next, log, ranges);
      pipes::check_same_records(pipe, target->position(), log, source, ranges);
      if (!is_first) {
        const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
        pipes::check_no_missed_deletes(pipe, target->position(), log, settings, ranges, now);
      }
      counts += target->commit({route.source, source, ranges}, std::move(next));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::OffsetsDeleted) throw;
      const auto now = scan::Snapshot::take(*state.scans->cluster(*route.source), route.source->topic(),
                                            state.cancellation, state.notice);
      pipes::check_continuous(pipe, target->position(), now);
      throw;
    }
    if (require_pipe(state, {pipe.database, pipe.name}).paused) {
      return state.notice(fmt::format("`{}` was paused, so its run ends", pipe.name));
    }
  }
}

/// A catalog that cannot take this must not hide how the run went.
void note_run(State& state, const Pipe& pipe, const ChangeCounts& counts, const std::string& failure) {
  try {
    edit_pipe(state, pipe, [&](Pipe& stored) {
      stored.last_run = state.dialect.now;
      stored.last_rows = counts.changed();
      stored.last_error = utf8::repair(failure);
    });
  } catch (const Error& error) {
    if (failure.empty()) state.notice(fmt::format("SHOW PIPES will not show this run: {}", error.what()));
  }
}

bool can_authorize_owner(State& state, const Pipe& pipe) {
  if (!pipe.skips_grants) return state.service.checks_grants();
  return state.service.access_control() != nullptr || state.catalog.masks(std::nullopt).empty();
}

}  // namespace

Result run(State& state, const hiveql::RunPipe& run) {
  Pipe pipe = require_pipe(state, run.name);
  const ByteLocks lock = lock_pipe(state, pipe);
  if (pipe.paused) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the pipe `{}` is paused", pipe.name),
                Hint{fmt::format("ALTER PIPE {} RESUME", hiveql::print(run.name))}, run.name.position);
  }
  if (!pipe.owner.empty() && !can_authorize_owner(state, pipe)) {
    throw Error(ErrorCode::Denied,
                fmt::format("the pipe `{}` runs with the rights of {}, which only a server{} knows", pipe.name,
                            pipe.owner, pipe.skips_grants ? "" : " that checks rights"),
                Hint{"run it there, or take it over with ALTER PIPE ... SET OWNER NONE"}, run.name.position);
  }
  ChangeCounts counts;
  try {
    const PipeScope scope(state, pipe);
    const Route route(state, hiveql::parse_pipe_body(pipe.body));
    authorize_writes(state, route);
    copy(state, pipe, route, counts);
    note_run(state, pipe, counts, "");
    state.rows_written = counts.changed();
    return route.insert() == nullptr ? counts.result() : Result();
  } catch (const Error& error) {
    const Error shown = state.access.concealed(error);
    note_run(state, pipe, counts, error.code() == ErrorCode::Cancelled ? pipe.last_error : shown.full_text());
    // Its position would be one in the pipe's body.
    throw error.unplaced();
  }
}

}  // namespace dipper::session

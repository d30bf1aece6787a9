// RUN PIPE.
#include <fmt/format.h>

#include "common/utf8.h"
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
  pipes::check_continuous(pipe, target->position(), source);
  const std::int64_t step =
      route.is_per_run ? INT64_MAX : std::max<std::int64_t>(state.settings.number("dipper.pipe.step.offsets"), 1);
  for (pipes::Ranges rest; !(rest = pipes::unread(target->position(), source)).empty();) {
    state.release_tables();
    try {
      counts += target->commit({route.source, source, pipes::first_step(rest, step)});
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

}  // namespace

Result run(State& state, const hiveql::RunPipe& run) {
  Pipe pipe = require_pipe(state, run.name);
  const ByteLocks lock = lock_pipe(state, pipe);
  if (pipe.paused) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the pipe `{}` is paused", pipe.name),
                Hint{fmt::format("ALTER PIPE {} RESUME", hiveql::print(run.name))}, run.name.position);
  }
  if (!pipe.owner.empty() && state.service.authority() == nullptr) {
    throw Error(ErrorCode::Denied,
                fmt::format("the pipe `{}` runs with the rights of {}, which only a server that checks rights knows",
                            pipe.name, pipe.owner),
                Hint{"run it there, or take it over with ALTER PIPE ... AS"}, run.name.position);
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

// RUN PIPE.
#include <fmt/format.h>

#include <chrono>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "hiveql/printer.h"
#include "pipes/new_fields.h"
#include "pipes/target.h"
#include "settings/queries.h"
#include "statements/statements.h"

namespace dipper::statements {
namespace {

using catalog::Pipe;

/// Gives the target a column for each new field in a part of the source. Returns whether there was one.
bool add_columns(const WriteScope& scope, Pipe& pipe, const pipes::PipePlan& plan, const scan::Plan& part) {
  const pipes::NewFields found = pipes::find_new_fields(scope, plan, part);
  // A key's name is settled before a column gets that name.
  if (!found.pinned_source.empty()) pipes::pin_source(scope, pipe, found.pinned_source);
  for (const hiveql::AlterTable& alter : found.changes) {
    authorize(scope, alter);
    try {
      run(scope, alter);
    } catch (const Error& error) {
      // Another copy of the pipe may have added the column.
      if (error.code() == ErrorCode::AlreadyExists) throw tables::changed_meanwhile(plan.target);
      throw error.within(fmt::format("cannot add the topic's new fields to `{}`", plan.target.name));
    }
    scope.snapshots.release();
  }
  if (!found.names.empty()) {
    scope.context.notice(fmt::format("added to `{}`: {}", plan.target.name, join(found.names, ", ")));
  }
  return !found.changes.empty() || !found.pinned_source.empty();
}

/// Copies up to where the source ended when the run began. Returns false if the pipe must be planned again first.
bool copy(const WriteScope& scope, Pipe& pipe, const pipes::PipePlan& plan, tables::ChangeCounts& counts) {
  if (plan.is_source_blank()) return true;
  if (plan.sampled) pipes::pin_source(scope, pipe, plan.sampled->print());
  const std::unique_ptr<pipes::PipeTarget> target = pipes::PipeTarget::open(scope, pipe, plan);
  target->check_position();
  const scan::Snapshot& source = scope.snapshots.topics().snapshot(*plan.source);
  const kafka::ReaderSource log{scope.snapshots.topics().cluster(*plan.source), source.info,
                                &scope.context.cancellation};
  Properties targets = pipes::identify_targets(scope, plan, target->position());
  pipes::check_continuous(pipe, target->position(), source);
  pipes::check_same_targets(pipe, target->position(), targets);
  pipes::check_same_records(pipe, target->position(), log, source, source.logs);
  if (pipes::unread(target->position(), source).empty()) {
    pipes::edit_pipe(scope, pipe, [&](Pipe& stored) {
      stored.position.caught_up = scope.dialect.now;
      stored.position.targets = targets;
    });
    return true;
  }
  // A first read from the start needs only the tombstones that are written after it begins.
  const bool is_first = target->position().caught_up == 0;
  const Properties settings =
      is_first ? Properties() : log.cluster->topic_settings(plan.source->topic(), scope.context.cancellation);
  const std::int64_t step =
      plan.is_per_run ? INT64_MAX : std::max<std::int64_t>(scope.settings.get(settings::kPipeStepOffsets), 1);
  const bool adds_columns = scope.settings.get(settings::kPipeAddColumns);
  std::int64_t size = step;
  for (pipes::Ranges rest; !(rest = pipes::unread(target->position(), source)).empty();) {
    scope.snapshots.release();
    try {
      const pipes::Ranges ranges = pipes::first_step(rest, size);
      if (adds_columns && add_columns(scope, pipe, plan, {plan.source, source, ranges})) return false;
      pipes::Position next = pipes::after(target->position(), ranges);
      next.targets = targets;
      if (is_first || ranges == rest) next.caught_up = scope.dialect.now;
      // In this order, a log that changes at any moment fails either this check or the next.
      pipes::mark(next, log, ranges);
      pipes::check_same_records(pipe, target->position(), log, source, ranges);
      if (!is_first) {
        const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
        pipes::check_no_missed_deletes(pipe, target->position(), log, settings, ranges, now);
      }
      counts += target->commit({plan.source, source, ranges}, std::move(next));
      targets = target->position().targets;
      size = step;
    } catch (const tables::IncompleteBatch&) {
      if (size >= scan::total_offsets(rest)) throw;
      size *= 4;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::OffsetsDeleted) throw;
      const auto now = scan::Snapshot::take(*scope.snapshots.topics().cluster(*plan.source), plan.source->topic(),
                                            scope.context.cancellation, scope.context.notice);
      pipes::check_continuous(pipe, target->position(), now);
      throw;
    }
    if (pipes::require_pipe(scope, {pipe.database, pipe.name}).paused) {
      scope.context.notice(fmt::format("`{}` was paused, so its run ends", pipe.name));
      break;
    }
  }
  return true;
}

/// A catalog that cannot take this must not hide how the run went.
void note_run(const CatalogScope& scope, const Pipe& pipe, const tables::ChangeCounts& counts,
              const std::string& failure) {
  try {
    pipes::edit_pipe(scope, pipe, [&](Pipe& stored) {
      stored.last_run = scope.dialect.now;
      stored.last_rows = counts.changed();
      stored.last_error = utf8::repair(failure);
    });
  } catch (const Error& error) {
    if (failure.empty()) scope.context.notice(fmt::format("SHOW PIPES will not show this run: {}", error.what()));
  }
}

bool can_authorize_owner(const CatalogScope& scope, const Pipe& pipe) {
  if (!pipe.skips_grants) return scope.context.instance.checks_grants();
  return scope.context.instance.access_control() != nullptr || scope.catalog.masks().list(std::nullopt).empty();
}

}  // namespace

Result run(const WriteScope& scope, const hiveql::RunPipe& run) {
  Pipe pipe = pipes::require_pipe(scope, run.name);
  const ByteLocks lock = pipes::lock_pipe(scope, pipe);
  if (pipe.paused) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the pipe `{}` is paused", pipe.name),
                Hint{fmt::format("ALTER PIPE {} RESUME", hiveql::print(run.name))}, run.name.position);
  }
  if (!pipe.owner.empty() && !can_authorize_owner(scope, pipe)) {
    throw Error(ErrorCode::Denied,
                fmt::format("the pipe `{}` runs with the rights of {}, which only a server{} knows", pipe.name,
                            pipe.owner, pipe.skips_grants ? "" : " that checks rights"),
                Hint{"run it there, or take it over with ALTER PIPE ... SET OWNER NONE"}, run.name.position);
  }
  tables::ChangeCounts counts;
  try {
    const pipes::RunAsPipe as_pipe(scope, pipe);
    for (;; pipe = pipes::require_pipe(scope, {pipe.database, pipe.name})) {
      const pipes::PipePlan plan(scope, pipe);
      authorize_writes(scope, plan);
      if (!copy(scope, pipe, plan, counts)) continue;
      note_run(scope, pipe, counts, "");
      scope.writes.rows = counts.changed();
      return plan.insert() == nullptr ? counts.result() : Result();
    }
  } catch (const Error& error) {
    const Error shown = scope.policies.concealed(error);
    note_run(scope, pipe, counts, error.code() == ErrorCode::Cancelled ? pipe.last_error : shown.full_text());
    // Its position would be one in the pipe's body.
    throw error.unplaced();
  }
}

}  // namespace dipper::statements

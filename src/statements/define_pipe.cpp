// CREATE, ALTER and DROP PIPE.
#include <fmt/format.h>

#include <algorithm>

#include "common/overloaded.h"
#include "common/random_id.h"
#include "common/strings/text.h"
#include "engine/translation.h"
#include "engine/typing/convert_value.h"
#include "pipes/table_position.h"
#include "pipes/target.h"
#include "scan/broker_time_index.h"
#include "settings/queries.h"
#include "settings/topics.h"
#include "statements/statements.h"
#include "tables/path/path_files.h"

namespace dipper::statements {
namespace {

using catalog::Pipe;
using hiveql::AlterPipe;
using hiveql::PipePlace;

/// Epoch milliseconds, rounded up.
std::int64_t time_of(const ReadScope& scope, const hiveql::Expr& expr) {
  const engine::Typed given = engine::evaluate_constant(expr, scope.binder, scope.dialect);
  if (given.is_known() && given.type.is_integer()) return given.constant.value().integer();
  if (given.is_known() && (given.type.is_time() || given.type.is_text())) {
    const Value time = engine::convert_value(given.constant.value(), given.type, Kind::Instant, scope.dialect.zone);
    if (!time.is_null()) return (time.integer() + 999) / 1000;
  }
  throw Error(
      ErrorCode::WrongType, "this is no place in a topic",
      Hint{
          "write EARLIEST, LATEST, OFFSETS (0 = 17, ...), a time such as '2031-04-09 12:00:00', or epoch milliseconds"},
      expr.position);
}

/// A partition that OFFSETS leaves out stays where it is, unless the topic is another.
pipes::Position moved(const ReadScope& scope, const pipes::PipePlan& plan, pipes::Position position,
                      const PipePlace& place) {
  const std::int64_t time = place.time ? time_of(scope, *place.time) : 0;
  const scan::Snapshot& source = scope.snapshots.topics().snapshot(*plan.source);
  const std::string id = pipes::id_text(source.info.topic);
  const bool is_another = std::exchange(position.topic_id, id) != id;
  ++position.sequence;
  position.offsets.resize(source.logs.size());
  scan::BrokerTimeIndex times(scope.snapshots.topics().cluster(*plan.source), source, scope.context.cancellation);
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
  pipes::mark(position, {scope.snapshots.topics().cluster(*plan.source), source.info, &scope.context.cancellation},
              passed);
  position.caught_up = scan::total_offsets(passed) == 0 ? 0 : scope.dialect.now;
  return position;
}

void set_body(const CatalogScope& scope, Pipe& pipe, const hiveql::PipeBody& body) {
  pipe.body = tables::with_full_paths(scope, body.text);
  pipe.body_database = scope.context.database;
  if (pipe.owner == scope.context.identity.user) pipe.role = scope.context.identity.role;
  pipe.settings = scope.settings.for_pipes();
  pipe.source.clear();
}

/// Keeps what a source without DDL has no table for: its servers, and the columns that its sample showed.
void remember_source(const CatalogScope& scope, Pipe& pipe, const pipes::PipePlan& plan) {
  if (plan.source_table.id != 0 || !pipe.source.empty()) return;
  for (const char* key : {"kafka.bootstrap.servers", settings::kTopicsRegistry.key}) {
    if (const auto value = scope.settings.find(key); value && !value->empty()) pipe.settings[key] = *value;
  }
  if (!plan.sampled || plan.is_source_blank()) return;
  pipe.source = plan.sampled->print();
  if (!plan.by_name) return;
  if (!plan.by_name->left_out.empty() && !scope.settings.get(settings::kPipeAddColumns)) {
    scope.context.notice(fmt::format("`{}` has no column for these fields, which {} would add: {}", plan.target.name,
                                     settings::kPipeAddColumns.key, join(plan.by_name->left_out, ", ")));
  }
  if (!plan.by_name->unseen.empty()) {
    scope.context.notice(fmt::format("these columns of `{}` are NULL until a record has a field of their name: {}",
                                     plan.target.name, join(plan.by_name->unseen, ", ")));
  }
}

/// An Iceberg table's own position wins over START AT, so that making a pipe again neither skips nor repeats a record.
void settle_start(const WriteScope& scope, Pipe& pipe, const pipes::PipePlan& plan, const PipePlace& start) {
  const std::unique_ptr<pipes::PipeTarget> target = pipes::PipeTarget::open(scope, pipe, plan);
  if (pipes::find_position(*plan.target_metadata, pipe, pipe.position.topic_id)) {
    pipe.position = target->position();
    scope.context.notice(fmt::format("`{}` goes on from the position that `{}` holds for it ({}); MOVE TO changes that",
                                     pipe.name, plan.target.name, pipes::offsets_text(pipe.position)));
  } else if (start.kind != PipePlace::Kind::Earliest) {
    target->move(pipe.position);
  }
}

void set_owner(const CatalogScope& scope, Pipe& pipe, const std::string& user) {
  pipe.owner = user;
  pipe.role = execution::SessionConfig().role;
  pipe.skips_grants = scope.context.instance.access_control() != nullptr && !scope.context.instance.checks_grants();
}

/// Creates the table for bad records if it is missing, and checks it.
void prepare_bad_records(const WriteScope& scope, const Pipe& pipe, const pipes::PipePlan& plan) {
  if (!plan.bad_records) return;
  if (!plan.target_topic) {
    hiveql::CreateTable create{.table = *plan.bad_records, .if_not_exists = true, .columns = {{"pipe", Kind::String}}};
    if (plan.target_metadata) create.storage_handler = tables::kind_of(plan.target).storage_handler;
    std::ranges::copy(tables::definitions_of(scan::metadata_columns(), {}), std::back_inserter(create.columns));
    scope.snapshots.release();
    run(scope, create);
  }
  pipes::check_bad_records(scope, pipe, plan, *plan.bad_records);
}

/// Makes the tables that a pipe's body needs, and commits `edit` with those of APPLY CHANGES.
void commit_with_tables(const WriteScope& scope, const Pipe& pipe, const pipes::PipePlan& plan,
                        const std::function<void()>& edit) {
  authorize_writes(scope, plan);
  for (const std::string& name : plan.read_whole) {
    scope.context.notice(
        fmt::format("the pipe's source is `{}`, the first Kafka table that it names; each step reads all of `{}`",
                    plan.source_name.name, name));
  }
  prepare_bad_records(scope, pipe, plan);
  scope.snapshots.release();
  tables::Transaction transaction(scope);
  tables::Binder binder = plan.pinned ? plan.binder(scope, {plan.source}) : scope.binder;
  std::optional<tables::ChangeApplier> applier;
  if (const auto* apply = std::get_if<hiveql::ApplyChanges>(&plan.body.statement);
      apply != nullptr && !apply->debezium) {
    applier.emplace(scope, transaction, *apply, binder);
  }
  transaction.commit([&] {
    if (applier && !plan.target_metadata) applier->record();
    edit();
  });
}

/// The stored body's positions mean nothing in the statement.
pipes::PipePlan stored_plan(const ReadScope& scope, const Pipe& pipe) {
  try {
    return {scope, pipe};
  } catch (const Error& error) {
    throw error.within(fmt::format("in the pipe `{}`", pipe.name));
  }
}

void move(const WriteScope& scope, Pipe pipe, const PipePlace& place) {
  const ByteLocks lock = pipes::lock_pipe(scope, pipe);
  const pipes::RunAsPipe as_pipe(scope, pipe);
  const pipes::PipePlan plan = stored_plan(scope, pipe);
  const std::unique_ptr<pipes::PipeTarget> target = pipes::PipeTarget::open(scope, pipe, plan);
  const pipes::Position position = moved(scope, plan, target->position(), place);
  target->move(position);
  pipes::edit_pipe(scope, pipe, [&](Pipe& stored) {
    pipes::set_position(scope, stored, position);
    stored.last_error.clear();
  });
}

/// `body` is null unless the change gives a new one.
void redefine(const WriteScope& scope, Pipe pipe, const hiveql::PipeBody* body,
              const std::function<void(Pipe&)>& change) {
  const ByteLocks lock = pipes::lock_pipe(scope, pipe);
  change(pipe);
  const pipes::RunAsPipe as_pipe(scope, pipe);
  const pipes::PipePlan plan = body != nullptr ? pipes::PipePlan(scope, *body, pipe.source) : stored_plan(scope, pipe);
  remember_source(scope, pipe, plan);
  commit_with_tables(scope, pipe, plan, [&] {
    pipes::edit_pipe(scope, pipe, [&](Pipe& stored) {
      std::tie(stored.body, stored.body_database, stored.role, stored.settings, stored.properties, stored.source) =
          std::tie(pipe.body, pipe.body_database, pipe.role, pipe.settings, pipe.properties, pipe.source);
      stored.last_error.clear();
    });
  });
}

/// Aborts any transaction that a killed run left open, and deletes the positions. A cluster that is gone, or a table,
/// must not keep a pipe from being dropped.
void clear_away_topic(const WriteScope& scope, const Pipe& pipe) {
  if (pipe.position.target_id.empty()) return;
  try {
    const pipes::RunAsPipe as_pipe(scope, pipe);
    const pipes::PipePlan plan = stored_plan(scope, pipe);
    pipes::PipeTarget::open(scope, pipe, plan);
    if (std::optional<pipes::PositionTopic> positions = plan.position_topic(scope, pipe)) positions->remove();
  } catch (const Error& error) {
    scope.context.cancellation.check();
    scope.context.notice(fmt::format("delete the topic '{}' on the target's cluster yourself: {}",
                                     pipes::position_topic_name(pipe), error.what()));
  }
}

}  // namespace

Result run(const WriteScope& scope, const hiveql::CreatePipe& create) {
  const auto [database, name] = scope.names.key_of(create.name);
  const auto exists = [&] {
    scope.names.require_database(database);
    if (!scope.catalog.pipes().find(database, name)) return false;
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
  set_owner(scope, pipe, scope.context.identity.user);
  set_body(scope, pipe, create.body);
  const pipes::RunAsPipe as_pipe(scope, pipe);
  const pipes::PipePlan plan(scope, create.body, pipe.source);
  authorize_writes(scope, plan);
  remember_source(scope, pipe, plan);
  pipe.position = moved(scope, plan, {}, create.start);
  if (plan.target_topic) {
    pipes::producers_cluster(scope, *plan.target_topic)
        ->describe_or_create(plan.target_topic->topic(), scope.context.notice, scope.context.cancellation);
    pipes::cover(pipe.position, scope.snapshots.topics().snapshot(*plan.target_topic));
  }
  if (plan.target_metadata) {
    prepare_bad_records(scope, pipe, plan);
    settle_start(scope, pipe, plan, create.start);
  }
  commit_with_tables(scope, pipe, plan, [&] {
    if (exists()) return;
    pipes::set_position(scope, pipe, pipe.position);
    scope.catalog.pipes().put(pipe);
  });
  return {};
}

Result run(const WriteScope& scope, const AlterPipe& alter) {
  const Pipe pipe = pipes::require_pipe(scope, alter.name);
  const auto pause = [&](const AlterPipe::Pause& action) {
    pipes::edit_pipe(scope, pipe, [&](Pipe& stored) {
      stored.paused = action.paused;
      if (!action.paused) stored.last_error.clear();
    });
  };
  const auto schedule = [&](const AlterPipe::Schedule& action) {
    pipes::edit_pipe(scope, pipe, [&](Pipe& stored) { stored.every_seconds = action.every_seconds; });
  };
  const auto set = [&](const AlterPipe::SetProperties& action) {
    redefine(scope, pipe, nullptr, [&](Pipe& changed) {
      for (const auto& [key, value] : action.properties) changed.properties[key] = value;
    });
  };
  const auto unset = [&](const AlterPipe::UnsetProperties& action) {
    redefine(scope, pipe, nullptr, [&](Pipe& changed) {
      for (const std::string& key : action.keys) changed.properties.erase(key);
    });
  };
  const auto replace = [&](const hiveql::PipeBody& body) {
    redefine(scope, pipe, &body, [&](Pipe& changed) { set_body(scope, changed, body); });
  };
  const auto hand_over = [&](const AlterPipe::SetOwner& action) {
    Pipe held = pipe;
    const ByteLocks lock = pipes::lock_pipe(scope, held);
    pipes::edit_pipe(scope, held, [&](Pipe& stored) {
      set_owner(scope, stored, action.user);
      stored.last_error.clear();
    });
  };
  std::visit(Overloaded{pause, schedule, set, unset, hand_over, replace,
                        [&](const PipePlace& place) { move(scope, pipe, place); }},
             alter.action);
  return {};
}

Result run(const WriteScope& scope, const hiveql::DropPipe& drop) {
  const auto [database, name] = scope.names.key_of(drop.name);
  if (drop.if_exists && !scope.catalog.pipes().find(database, name)) return {};
  Pipe pipe = pipes::require_pipe(scope, drop.name);
  const ByteLocks lock = pipes::lock_pipe(scope, pipe);
  clear_away_topic(scope, pipe);
  scope.catalog.pipes().remove(database, name);
  return {};
}

}  // namespace dipper::statements

#include "session/tables/route.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/translation.h"
#include "hiveql/parser.h"
#include "pipes/flow.h"
#include "session/statements/rewrite.h"
#include "session/tables/file_tables.h"
#include "session/tables/fillings.h"
#include "session/tables/transaction.h"

namespace dipper::session {
namespace {

using catalog::Pipe;
using catalog::Table;

/// Its rows would vanish with the session, while the position went on.
void refuse_temporary(State& state, const hiveql::TableName& name) {
  const std::optional<Table> table = state.find_table(name);
  if (!table || !table->temporary) return;
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("a pipe cannot use the temporary table `{}`, because it outlives it", name.name),
              name.position);
}

hiveql::Query all_of(const hiveql::ApplyChanges& apply) {
  return {.first = hiveql::Box(hiveql::Select{.items = {{hiveql::Expr{hiveql::Star{}}}},
                                              .from = hiveql::Box(hiveql::From{apply.source}),
                                              .where = apply.delete_when})};
}

Pipe read_again(State& state, const Pipe& pipe) {
  Pipe stored = require_pipe(state, {pipe.database, pipe.name});
  if (stored.id == pipe.id) return stored;
  throw Error(ErrorCode::Conflict, fmt::format("another statement replaced the pipe `{}`", pipe.name));
}

}  // namespace

Pipe require_pipe(State& state, const hiveql::TableName& name) {
  const auto [database, own] = state.key_of(name);
  if (std::optional<Pipe> pipe = state.catalog.find_pipe(database, own)) return std::move(*pipe);
  std::vector<std::string> names;
  for (const Pipe& pipe : state.catalog.pipes()) {
    if (state.access.may_manage(pipe)) {
      names.push_back(pipe.database == database ? pipe.name : pipe.database + "." + pipe.name);
    }
  }
  throw Error(ErrorCode::UnknownName, fmt::format("there is no pipe `{}` in the database `{}`", own, database),
              suggest(own, names, "SHOW PIPES lists them"), name.position);
}

Pipe edit_pipe(State& state, const Pipe& pipe, const std::function<void(Pipe&)>& edit) {
  Pipe stored;
  state.transact([&] {
    stored = read_again(state, pipe);
    edit(stored);
    state.catalog.put_pipe(stored);
  });
  return stored;
}

void set_position(State& state, Pipe& pipe, pipes::Position position) {
  pipe.position = std::move(position);
  pipe.version = state.catalog.next_version();
}

ByteLocks lock_pipe(State& state, Pipe& pipe) {
  ByteLocks locks = state.depot.lake().locks();
  wait_for_lock(state, fmt::format("another run of `{}`", pipe.name),
                [&] { return lake::try_lock_name(locks, pipe.id); });
  pipe = read_again(state, pipe);
  return locks;
}

PipeScope::PipeScope(State& state, const Pipe& pipe, Rights rights)
    : state_(state), settings_(state.settings), database_(pipe.body_database), rights_(rights) {
  for (const Properties* properties : {&pipe.settings, &pipe.properties}) {
    for (const auto& [key, value] : *properties) {
      // Recovery needs those too, and knows no pipe.
      if (is_for_lake(key)) {
        throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be a pipe's property", excerpt(key)),
                    Hint{"give it to the process that runs the pipe"});
      }
      settings_.set(key, value);
    }
  }
  dialect_ = settings_.dialect();
  dialect_.user = pipe.owner.empty() ? state.dialect.user : pipe.owner;
  dialect_.real_user = state.dialect.real_user;
  dialect_.database = database_;
  dialect_.now = state.dialect.now;
  if (rights == Rights::Owners) state.access.act_for(&pipe);
  std::swap(state.settings, settings_);
  std::swap(state.dialect, dialect_);
  std::swap(state.database, database_);
}

PipeScope::~PipeScope() {
  if (rights_ == Rights::Owners) state_.access.act_for(nullptr);
  state_.settings = std::move(settings_);
  state_.dialect = std::move(dialect_);
  state_.database = std::move(database_);
}

Feed::Feed(State& state, hiveql::TableName source, scan::Plan part)
    : state_(state), source_(std::move(source)), part_(std::make_shared<scan::Plan>(std::move(part))) {}

engine::TableMeaning Feed::table(const hiveql::TableName& name, const std::string& database, engine::Definer* definer) {
  const bool is_source = (definer == nullptr || !definer->viewer) && name.name == source_.name &&
                         (name.database.empty() ? database : name.database) == source_.database;
  if (!is_source) return state_.table(name, database, definer);
  if (!state_.access.is_checked()) return engine::TopicTable{part_->table, part_};
  const Table stored = state_.require_readable(source_, definer != nullptr);
  if (stored.kind != Table::Kind::Topic || find_property(stored.properties, "kafka.topic") !=
                                               find_property(part_->table->definition().properties, "kafka.topic")) {
    throw changed_meanwhile(stored);
  }
  return engine::TopicTable{
      .table = part_->table, .part = part_, .policy = state_.access.policy(stored, part_->table->columns(), definer)};
}

std::shared_ptr<kafka::Cluster> producers_cluster(State& state, const scan::Table& topic) {
  return state.service.clusters().get(
      kafka::ClientConfig::for_producer(topic.definition().properties, state.notice_once()), state.notice_once());
}

std::shared_ptr<const scan::Table> compile_with(State& state, Table table, const Properties& properties) {
  for (const auto& [key, value] : properties) table.properties[key] = value;
  return state.compile(table);
}

Route::Route(State& state, hiveql::PipeBody pipe_body) : body(std::move(pipe_body)) {
  const auto* apply = std::get_if<hiveql::ApplyChanges>(&body.statement);
  const hiveql::TableName& target_name = apply != nullptr ? apply->table : insert()->table;
  refuse_temporary(state, target_name);
  if (apply != nullptr) {
    refuse_temporary(state, {target_name.database, target_name.name + "_history", target_name.position});
    engine::translate_events(*apply, {}, state, state.dialect);
  } else {
    target = state.require_table(target_name);
    if (target.kind == Table::Kind::Topic) {
      target_topic = compile_with(state, target, {{"kafka.write.semantic", "EXACTLY_ONCE"}});
    } else {
      require_parquet(state, target_name, "pipe");
    }
    mapping = target_topic ? column_mapping(*insert(), *target_topic) : column_mapping(state, *insert(), target);
    engine::translate_insert(insert()->query, mapping, state, state.dialect);
  }

  std::vector<pipes::Flow> flows =
      pipes::flows_of(apply != nullptr ? all_of(*apply) : insert()->query, state, state.database);
  for (const pipes::Flow& flow : flows) refuse_temporary(state, flow.table);
  std::erase_if(flows, [](const pipes::Flow& flow) { return !flow.is_topic; });
  if (flows.empty()) {
    throw Error(ErrorCode::InvalidArgument, "a pipe must read a Kafka table, whose offsets tell what is new",
                target_name.position);
  }
  source_name = flows[0].table;
  for (const pipes::Flow& flow : std::span(flows).subspan(1)) read_whole.push_back(flow.table.name);
  const std::string obstacle = apply != nullptr && apply->snapshot ? "FROM SNAPSHOT" : flows[0].obstacle;
  is_per_run = !obstacle.empty();
  if (is_per_run && !state.settings.is_on("dipper.pipe.per.run")) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the pipe's source `{}` goes through {}, which would see only one run's records",
                            source_name.name, obstacle),
                Hint{"copy the rows and do that in a query; or accept a result for each run with PROPERTIES "
                     "('dipper.pipe.per.run' = 'true')"},
                source_name.position);
  }

  Properties reading;
  if (const std::string name = state.settings.word("dipper.pipe.bad.records.table"); !name.empty()) {
    const auto [database, own] = State::split_name(name, state.database);
    refuse_temporary(state, bad_records.emplace(database, own));
    // Without pruning, every bad record is met.
    reading = {{"dipper.bad.records", "skip"}, {"dipper.kafka.prune", "false"}};
  }
  source = compile_with(state, state.require_table(source_name), reading);
  if (target_topic && target_topic->topic() == source->topic() &&
      target_topic->client().bootstrap_servers == source->client().bootstrap_servers) {
    throw Error(ErrorCode::InvalidArgument,
                "a pipe cannot write to the topic that it reads, because it would never end", target_name.position);
  }
}

std::optional<pipes::PositionTopic> Route::position_topic(State& state, const Pipe& pipe) const {
  if (!target_topic) return std::nullopt;
  return pipes::PositionTopic(pipe, target_topic->client(), state.service.clusters(), state.cancellation);
}

}  // namespace dipper::session

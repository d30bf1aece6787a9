#include "pipes/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/translation.h"
#include "hiveql/parser.h"
#include "pipes/flow.h"
#include "settings/queries.h"
#include "settings/topics.h"
#include "tables/debezium/batch.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/rewrite.h"
#include "tables/iceberg/operations.h"
#include "tables/iceberg/writer.h"
#include "tables/topic/topic.h"
#include "tables/transaction.h"

namespace dipper::pipes {
namespace {

using catalog::Pipe;
using catalog::Table;

/// Its rows would vanish with the session, while the position went on.
void refuse_temporary(const CatalogScope& scope, const hiveql::TableName& name) {
  const std::optional<Table> table = scope.names.find_table(name);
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

Flow debezium_flow(const CatalogScope& scope, const hiveql::ApplyChanges& apply) {
  const auto& name = std::get<hiveql::TableName>(apply.source.rows);
  return {tables::debezium::name_of(tables::debezium::require_source(scope, name)), /*is_topic=*/true};
}

void check_adding_columns(const CatalogScope& scope, const PipePlan& plan) {
  const auto refuse = [](std::string_view problem, std::string hint) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} {}", settings::kPipeAddColumns.key, problem),
                Hint{std::move(hint)});
  };
  if (!plan.by_name || !std::get<hiveql::Insert>(hiveql::parse_pipe_body(plan.body.text).statement).columns.empty()) {
    refuse("needs a body that passes on every field of a topic without DDL",
           "write INSERT INTO t SELECT * FROM kafka.topic, without a list of columns");
  }
  if (plan.target_topic) {
    refuse("cannot add columns to a Kafka table", "copy `__key` and `__value` to keep every field");
  }
  // Their names would tell of what the rules hide.
  scope.policies.require_unmasked(plan.pinned->table);
}

Pipe read_again(const CatalogScope& scope, const Pipe& pipe) {
  Pipe stored = require_pipe(scope, {pipe.database, pipe.name});
  if (stored.id == pipe.id) return stored;
  throw Error(ErrorCode::Conflict, fmt::format("another statement replaced the pipe `{}`", pipe.name));
}

}  // namespace

Pipe require_pipe(const CatalogScope& scope, const hiveql::TableName& name) {
  const auto [database, own] = scope.names.key_of(name);
  if (std::optional<Pipe> pipe = scope.catalog.pipes().find(database, own)) return std::move(*pipe);
  std::vector<std::string> names;
  for (const Pipe& pipe : scope.catalog.pipes().list()) {
    if (scope.access.may_manage(pipe)) {
      names.push_back(pipe.database == database ? pipe.name : pipe.database + "." + pipe.name);
    }
  }
  throw Error(ErrorCode::UnknownName, fmt::format("there is no pipe `{}` in the database `{}`", own, database),
              suggest(own, names, "SHOW PIPES lists them"), name.position);
}

Pipe edit_pipe(const CatalogScope& scope, const Pipe& pipe, const std::function<void(Pipe&)>& edit) {
  Pipe stored;
  scope.stores.transact([&] {
    stored = read_again(scope, pipe);
    edit(stored);
    scope.catalog.pipes().put(stored);
  });
  return stored;
}

void set_position(const CatalogScope& scope, Pipe& pipe, Position position) {
  pipe.position = std::move(position);
  pipe.version = scope.catalog.commits().next_version();
}

void pin_source(const CatalogScope& scope, Pipe& pipe, const std::string& pinned_source) {
  if (pipe.source == pinned_source) return;
  edit_pipe(scope, pipe, [&](Pipe& stored) { stored.source = pinned_source; });
  pipe.source = pinned_source;
}

ByteLocks lock_pipe(const CatalogScope& scope, Pipe& pipe) {
  ByteLocks locks = scope.stores.lake().locks();
  wait_for_lock(scope, fmt::format("another run of `{}`", pipe.name),
                [&] { return lake::try_lock_name(locks, pipe.id); });
  pipe = read_again(scope, pipe);
  return locks;
}

RunAsPipe::RunAsPipe(const CatalogScope& scope, const Pipe& pipe, Rights rights)
    : scope_(scope), settings_(scope.settings), database_(pipe.body_database), rights_(rights) {
  for (const Properties* properties : {&pipe.settings, &pipe.properties}) {
    for (const auto& [key, value] : *properties) {
      // Recovery needs those too, and knows no pipe.
      if (execution::is_for_lake(key)) {
        throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be a pipe's property", excerpt(key)),
                    Hint{"give it to the process that runs the pipe"});
      }
      settings_.set(key, value);
    }
  }
  dialect_ = settings_.dialect();
  dialect_.user = pipe.owner.empty() ? scope.dialect.user : pipe.owner;
  dialect_.real_user = scope.dialect.real_user;
  dialect_.database = database_;
  dialect_.now = scope.dialect.now;
  if (rights == Rights::Owners) scope.context.act_for(&pipe);
  std::swap(scope.context.settings, settings_);
  std::swap(scope.context.dialect, dialect_);
  std::swap(scope.context.database, database_);
}

RunAsPipe::~RunAsPipe() {
  if (rights_ == Rights::Owners) scope_.context.act_for(nullptr);
  scope_.context.settings = std::move(settings_);
  scope_.context.dialect = std::move(dialect_);
  scope_.context.database = std::move(database_);
}

std::shared_ptr<kafka::Cluster> producers_cluster(const CatalogScope& scope, const scan::Table& topic) {
  return scope.context.instance.clusters().get(
      kafka::ClientConfig::for_producer(topic.definition().properties, scope.context.notice_once()),
      scope.context.notice_once());
}

engine::ColumnMapping mapping_to_files(const ReadScope& scope, const hiveql::Insert& insert, const Table& table) {
  return has(table, Capability::Snapshots) ? tables::iceberg_column_mapping(scope, insert, table)
                                           : tables::column_mapping(scope, insert, table);
}

PipePlan::PipePlan(const ReadScope& scope, const Pipe& pipe)
    : PipePlan(scope, hiveql::parse_pipe_body(pipe.body), pipe.source) {}

PipePlan::PipePlan(const ReadScope& scope, hiveql::PipeBody pipe_body, const std::string& pinned_source)
    : body(std::move(pipe_body)) {
  const hiveql::TableName target_name =
      std::visit([](const auto& statement) { return statement.table; }, body.statement);
  find_target(scope, target_name);
  find_source(scope, pinned_source);
  if (sampled && insert() != nullptr) match_columns(scope);
  if (scope.settings.get(settings::kPipeAddColumns)) check_adding_columns(scope, *this);

  Properties reading;
  if (const std::string name = lower(scope.settings.get(settings::kPipeBadRecordsTable)); !name.empty()) {
    const std::size_t dot = name.rfind('.');
    refuse_temporary(scope, bad_records.emplace(dot == std::string::npos ? scope.context.database : name.substr(0, dot),
                                                name.substr(dot + 1)));
    // Without pruning, every bad record is met.
    reading = {{settings::kBadRecords.key, "skip"}, {settings::kKafkaPrune.key, "false"}};
  }
  if (pinned) source_table = pinned->table;
  source = compile_with(scope, source_table, reading);
  if (insert() != nullptr) {
    mapping =
        target_topic ? tables::column_mapping(*insert(), *target_topic) : mapping_to_files(scope, *insert(), target);
    tables::Binder names = pinned ? binder(scope, {source}) : scope.binder;
    engine::translate_insert(insert()->query, mapping, names, scope.dialect);
  }
  if (target_topic && target_topic->topic() == source->topic() &&
      target_topic->client().bootstrap_servers == source->client().bootstrap_servers) {
    throw Error(ErrorCode::InvalidArgument,
                "a pipe cannot write to the topic that it reads, because it would never end", target_name.position);
  }
}

void PipePlan::find_target(const ReadScope& scope, const hiveql::TableName& name) {
  refuse_temporary(scope, name);
  if (insert() == nullptr) {
    refuse_temporary(scope, {name.database, name.name + "_history", name.position});
    target = scope.names.find_table(name).value_or(Table());
    if (target.name.empty()) return;
  } else {
    target = scope.names.require_table(name);
  }
  if (has(target, Capability::Snapshots)) {
    target_metadata = tables::metadata_of(scope, target);
  } else if (insert() != nullptr && has(target, Capability::Offsets)) {
    target_topic = compile_with(scope, target, {{"kafka.write.semantic", "EXACTLY_ONCE"}});
  } else if (insert() != nullptr) {
    require_rewritable(scope, name, "pipe");
  }
}

void PipePlan::find_source(const ReadScope& scope, const std::string& pinned_source) {
  const auto* apply = std::get_if<hiveql::ApplyChanges>(&body.statement);
  tables::Binder names = scope.binder;
  if (!pinned_source.empty()) {
    pinned = std::make_shared<tables::PinnedTopic>(sampled.emplace(tables::PinnedTopic::parse(scope, pinned_source)));
    source_name = pinned->name;
    names = binder(scope, {compile_topic(scope, pinned->table)});
  }
  if (apply == nullptr) engine::translate(insert()->query, names, scope.dialect);
  if (apply != nullptr && !apply->debezium) engine::translate_events(*apply, {}, names, scope.dialect);

  std::vector<Flow> flows =
      follows_database() ? std::vector{debezium_flow(scope, *apply)}
                         : flows_of(apply != nullptr ? all_of(*apply) : insert()->query, names, scope.context.database);
  for (const Flow& flow : flows) refuse_temporary(scope, flow.table);
  std::erase_if(flows, [](const Flow& flow) { return !flow.is_topic; });
  if (flows.empty()) {
    throw Error(ErrorCode::InvalidArgument, "a pipe must read a Kafka table, whose offsets tell what is new",
                (apply != nullptr ? apply->table : insert()->table).position);
  }
  // A view can come to name another topic.
  if (pinned && flows[0].table != pinned->name) {
    sampled.reset();
    pinned = nullptr;
    return find_source(scope, "");
  }
  source_name = flows[0].table;
  for (const Flow& flow : std::span(flows).subspan(1)) read_whole.push_back(flow.table.name);
  const std::string obstacle = apply != nullptr && apply->snapshot ? "FROM SNAPSHOT" : flows[0].obstacle;
  is_per_run = !obstacle.empty();
  if (is_per_run && !scope.settings.get(settings::kPipePerRun)) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the pipe's source `{}` goes through {}, which would see only one run's records",
                            source_name.name, obstacle),
                Hint{"copy the rows and do that in a query; or accept a result for each run with PROPERTIES "
                     "('dipper.pipe.per.run' = 'true')"},
                source_name.position);
  }
  if (pinned) return;
  if (follows_database()) {
    source_table = scope.names.require_readable(source_name);
  } else if (std::optional<Table> defined = scope.names.find_table(source_name)) {
    source_table = std::move(*defined);
  } else {
    pinned = std::make_shared<tables::PinnedTopic>(sampled.emplace(tables::PinnedTopic::of(scope, source_name)));
  }
}

void PipePlan::match_columns(const ReadScope& scope) {
  std::vector<Field> columns = tables::visible_fields(scope, target);
  // A record keeps its key, and the broker gives it the rest of its metadata.
  if (target_topic) columns.resize(target_topic->index_of(scan::Metadata::Key) + 1);
  by_name = match_by_name(scope, *insert(), *pinned, columns);
  if (!by_name) return;
  const bool is_raw = settings::kRecordFormat.read(pinned->table.properties) == "raw";
  if (!by_name->has_match && !pinned->is_blank && (is_raw || !scope.settings.get(settings::kPipeAddColumns))) {
    throw Error(
        ErrorCode::UnknownName,
        fmt::format("no column of `{}` has the name of a field of `{}`, which are: {}", target.name, source_name.name,
                    excerpt(join(by_name->left_out, ", "))),
        Hint{"with `*` of a topic, columns go to the target by name; list the fields to match them by position"},
        insert()->table.position);
  }
  body.statement = by_name->insert;
  pinned = std::make_shared<tables::PinnedTopic>(by_name->source);
}

tables::Binder PipePlan::binder(const ReadScope& scope, scan::Plan part) const {
  return scope.binder.with_part(source_name, std::move(part)).with_pinned(pinned);
}

std::optional<PositionTopic> PipePlan::position_topic(const ReadScope& scope, const Pipe& pipe) const {
  if (!target_topic) return std::nullopt;
  return PositionTopic(pipe, target_topic->client(), scope.context.instance.clusters(), scope.context.cancellation);
}

}  // namespace dipper::pipes

#include "session/tables/pipe_target.h"

#include <fmt/format.h>

#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "scan/topic_writer.h"
#include "session/statements/rewrite.h"
#include "session/statements/statements.h"
#include "session/tables/fillings.h"
#include "session/tables/folders.h"

namespace dipper::session {
namespace {

using catalog::Pipe;
using catalog::Table;

/// Copies the records that a pipe's source skips to a table of their own.
class BadRecords {
 public:
  BadRecords(State& state, const Pipe& pipe, const Route& route, const hiveql::TableName& name)
      : state_(state),
        route_(route),
        table_(state.require_table(name)),
        source_(compile_with(state, state.require_table(route.source_name), {{"dipper.bad.records", "null"}})) {
    if (!route.target_topic) {
      table_ = require_parquet(state, name, "bad records from a pipe into files");
    } else if (table_.kind == Table::Kind::Topic) {
      topic_ = state.compile(table_);
    }
    if (route.target_topic &&
        (!topic_ || topic_->client().bootstrap_servers != route.target_topic->client().bootstrap_servers)) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("`{}` cannot commit together with the pipe's target", table_.name),
                  Hint{"name a Kafka table with the target's kafka.bootstrap.servers"});
    }
    constexpr std::string_view kColumns = "__partition, __offset, __timestamp, __key, __headers, __value, __error";
    const auto header = [](std::string_view key) {
      return fmt::format("named_struct('key', 'dipper.{0}', 'value', binary(string(__{0})))", key);
    };
    const std::string rows =
        topic_ ? fmt::format(
                     "(__key, __value, __headers) SELECT __key, __value, array_union(__headers, array({}, {}, {}))",
                     header("partition"), header("offset"), header("error"))
               : fmt::format("(pipe, {0}) SELECT {1}, {0}", kColumns, hiveql::quote_string(pipe.name));
    insert_ = std::get<hiveql::Insert>(
        hiveql::parse_statement(fmt::format("INSERT INTO {} {} FROM {} WHERE __error IS NOT NULL", hiveql::print(name),
                                            rows, hiveql::print(route.source_name))));
    mapping_ = topic_ ? column_mapping(insert_, *topic_) : column_mapping(state, insert_, table_);
  }

  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] const scan::Table& topic() const { return *topic_; }

  [[nodiscard]] engine::Translation rows(const scan::Plan& part) const {
    Feed feed(state_, route_.source_name, {source_, part.snapshot, part.ranges});
    return engine::translate_insert(insert_.query, mapping_, feed, state_.dialect);
  }

  /// Call it after the pipe's own query. Reads the part again only if that met a bad record.
  void copy(const scan::Plan& part, const std::function<void(engine::Translation)>& write) {
    std::atomic<std::uint64_t>& met = state_.scans->counters().bad_records;
    if (std::exchange(copied_, met) == met) return;
    write(rows(part));
    met = copied_;
  }

 private:
  State& state_;
  const Route& route_;
  Table table_;
  std::shared_ptr<const scan::Table> source_;
  std::shared_ptr<const scan::Table> topic_;
  hiveql::Insert insert_;
  engine::ColumnMapping mapping_;
  std::uint64_t copied_ = 0;
};

class Target : public PipeTarget {
 public:
  Target(State& of, const Pipe& stored, const Route& way)
      : state(of), pipe(stored), route(way), committed(stored.position) {
    if (route.bad_records) bad.emplace(state, pipe, route, *route.bad_records);
  }

  [[nodiscard]] const pipes::Position& position() const override { return committed; }

  engine::Translation inserted_rows(Feed& feed) const {
    return engine::translate_insert(route.insert()->query, route.mapping, feed, state.dialect);
  }

  State& state;
  const Pipe& pipe;
  const Route& route;
  pipes::Position committed;
  std::optional<BadRecords> bad;
};

class FilesTarget final : public Target {
 public:
  using Target::Target;

  ChangeCounts commit(const scan::Plan& part, pipes::Position next) override {
    const ChangeCounts counts = write(part, std::move(next));
    for (const auto& [table, partitions] : std::exchange(written_, {})) {
      state.release_tables();
      try {
        merge_small_files(state, table, partitions);
      } catch (const Error& error) {
        // The step has committed, and a later one merges.
        if (error.code() != ErrorCode::Cancelled) {
          state.notice_once()(fmt::format("small files stay in `{}`: {}", table.name, error.what()));
        }
      }
    }
    return counts;
  }

 private:
  ChangeCounts write(const scan::Plan& part, pipes::Position next) {
    Transaction transaction(state);
    Feed feed(state, route.source_name, part);
    std::vector<Table> appended;
    if (bad) appended.push_back(bad->table());
    std::list<TableWriter> writers;
    std::optional<ChangeApplier> applier;
    ChangeCounts counts;
    if (const auto* apply = std::get_if<hiveql::ApplyChanges>(&route.body.statement)) {
      counts = applier.emplace(state, transaction, *apply, feed, appended).apply();
    } else {
      appended.push_back(route.target);
      counts.inserted =
          static_cast<std::int64_t>(writers.emplace_back(state, transaction, route.target).write(inserted_rows(feed)));
    }
    if (bad) {
      bad->copy(part,
                [&](auto rows) { writers.emplace_back(state, transaction, bad->table()).write(std::move(rows)); });
    }
    if (!applier) transaction.lock(appended);

    next.rows += counts.changed();
    transaction.commit([&] {
      for (TableWriter& writer : writers) writer.record(writer.table().id);
      if (applier) applier->record();
      edit_pipe(state, pipe, [&](Pipe& stored) { set_position(state, stored, next); });
    });
    committed = std::move(next);
    note_written(writers);
    if (applier) note_written(applier->writers());
    return counts;
  }

  void note_written(const std::list<TableWriter>& writers) {
    for (const TableWriter& writer : writers) written_.emplace_back(writer.table(), writer.partitions());
  }

  std::vector<std::pair<Table, std::vector<lake::Partition>>> written_;
};

class TopicTarget final : public Target {
 public:
  TopicTarget(State& of, const Pipe& stored, const Route& way)
      : Target(of, stored, way), positions_(route.position_topic(state, pipe).value()), producer_(connect()) {
    // The producer has fenced the last one, so nothing of this pipe's can commit later than what is read now.
    committed = positions_.read_settled();
    pipes::cover(committed, scan::Snapshot::take(*state.scans->cluster(*route.target_topic),
                                                 route.target_topic->topic(), state.cancellation, ignore_notice));
    if (committed.sequence > pipe.position.sequence) remember();
    state.scans->keep_order();
  }

  ChangeCounts commit(const scan::Plan& part, pipes::Position next) override {
    ChangeCounts counts;
    try {
      producer_.begin();
      Feed feed(state, route.source_name, part);
      counts.inserted =
          send(inserted_rows(feed), kTarget, *route.target_topic, gives_values(route.mapping, *route.target_topic));
      if (bad) {
        bad->copy(part, [&](auto rows) { send(std::move(rows), kBadRecords, bad->topic(), /*with_values=*/true); });
      }
      producer_.flush();
      next.rows += counts.inserted;
      const std::vector<std::int64_t>& last = producer_.last_offsets(kTarget);
      for (std::size_t partition = 0; partition < std::min(last.size(), next.target_ends.size()); ++partition) {
        next.target_ends[partition] = std::max(next.target_ends[partition], last[partition] + 1);
      }
      positions_.send(producer_, kPositions, next);
      producer_.commit();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::OutcomeUnknown) {
        throw Error(error.code(), error.what(), Hint{"run the pipe again: it finds out what was committed"});
      }
      producer_.abandon();
      throw;
    }
    committed = std::move(next);
    remember();
    producer_.await_markers();
    return counts;
  }

 private:
  enum Topic : std::uint8_t { kTarget, kPositions, kBadRecords };

  kafka::Producer connect() {
    const auto cluster = producers_cluster(state, *route.target_topic);
    const auto describe = [&](const scan::Table& table) {
      return cluster->describe_or_create(table.topic(), state.notice, state.cancellation);
    };
    std::vector topics{describe(*route.target_topic), positions_.describe_or_create(state.notice)};
    if (bad) topics.push_back(describe(bad->topic()));
    return {cluster, topics, positions_.name(), state.cancellation};
  }

  std::int64_t send(engine::Translation rows, Topic topic, const scan::Table& table, bool with_values) {
    const std::unique_ptr<engine::RowStream> stream = state.connection->run(state.job(std::move(rows)));
    const scan::TopicWrite write{table, [&] { return stream->next(); }, with_values, /*passes_tombstones=*/true};
    return static_cast<std::int64_t>(scan::send_rows(write, producer_, topic, state.cancellation));
  }

  /// Kafka has the truth, so the catalog's copy has no moment in the commit log.
  void remember() {
    edit_pipe(state, pipe, [&](Pipe& stored) { stored.position = committed; });
  }

  pipes::PositionTopic positions_;
  kafka::Producer producer_;
};

}  // namespace

std::unique_ptr<PipeTarget> PipeTarget::open(State& state, const Pipe& pipe, const Route& route) {
  if (route.target_topic) return std::make_unique<TopicTarget>(state, pipe, route);
  return std::make_unique<FilesTarget>(state, pipe, route);
}

Properties identify_targets(State& state, const Route& route, const pipes::Position& position) {
  if (route.target_topic) {
    return {{fmt::format("topic '{}'", route.target_topic->topic()),
             pipes::id_text(state.scans->snapshot(*route.target_topic).info.topic)}};
  }
  const auto* apply = std::get_if<hiveql::ApplyChanges>(&route.body.statement);
  std::vector names{apply != nullptr ? apply->table : route.insert()->table};
  if (apply != nullptr && apply->type == 4) names.push_back({apply->table.database, apply->table.name + "_history"});
  Properties targets;
  for (const hiveql::TableName& name : names) {
    const std::optional<Table> table = state.find_table(name);
    const std::string key = fmt::format("table `{}.{}`", state.key_of(name).first, name.name);
    const std::string before = find_property(position.targets, key).value_or("");
    // An external table that is declared again over its folder has the same rows.
    const bool is_same = table && (before.starts_with(fmt::format("{} ", table->id)) ||
                                   (table->external && before.ends_with(" " + table->location) &&
                                    !is_vacant(state, table->location, table->location)));
    targets[key] = is_same ? before : fmt::format("{} {}", table ? table->id : 0, table ? table->location : "");
  }
  return targets;
}

void prepare_bad_records(State& state, const Pipe& pipe, const Route& route) {
  if (!route.bad_records) return;
  if (!route.target_topic) {
    hiveql::CreateTable create{.table = *route.bad_records, .if_not_exists = true, .columns = {{"pipe", Kind::String}}};
    std::ranges::copy(definitions_of(scan::metadata_columns(), {}), std::back_inserter(create.columns));
    state.release_tables();
    run(state, create);
  }
  try {
    std::ignore = BadRecords(state, pipe, route, *route.bad_records).rows({});
  } catch (const Error& error) {
    throw error.within(fmt::format("cannot keep bad records in `{}`", route.bad_records->name));
  }
}

}  // namespace dipper::session

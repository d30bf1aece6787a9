#include "pipes/target.h"

#include <fmt/format.h>

#include <list>

#include "pipes/basic_target.h"
#include "pipes/iceberg_target.h"
#include "scan/topic_writer.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/rewrite.h"
#include "tables/iceberg/operations.h"
#include "tables/topic/topic.h"

namespace dipper::pipes {
namespace {

using catalog::Pipe;
using catalog::Table;

class FilesTarget final : public BasicTarget {
 public:
  using BasicTarget::BasicTarget;

  tables::ChangeCounts commit(const scan::Plan& part, Position next) override {
    const tables::ChangeCounts counts = write(part, std::move(next));
    for (const auto& [table, partitions] : std::exchange(written_, {})) {
      scope.snapshots.release();
      try {
        merge_small_files(scope, table, partitions);
      } catch (const Error& error) {
        // The step has committed, and a later one merges.
        if (error.code() != ErrorCode::Cancelled) {
          scope.context.notice_once()(fmt::format("small files stay in `{}`: {}", table.name, error.what()));
        }
      }
    }
    return counts;
  }

 private:
  tables::ChangeCounts write(const scan::Plan& part, Position next) {
    tables::Transaction transaction(scope);
    tables::Binder binder = plan.binder(scope, part);
    std::vector<Table> appended;
    if (bad) appended.push_back(bad->table());
    std::list<tables::TableWriter> writers;
    std::optional<tables::ChangeApplier> applier;
    tables::ChangeCounts counts;
    if (const auto* apply = std::get_if<hiveql::ApplyChanges>(&plan.body.statement)) {
      counts = applier.emplace(scope, transaction, *apply, binder, &part, appended).apply();
    } else {
      appended.push_back(plan.target);
      counts.inserted =
          static_cast<std::int64_t>(writers.emplace_back(scope, transaction, plan.target).write(inserted_rows(binder)));
    }
    if (bad) {
      bad->copy(read_as(part, applier),
                [&](auto rows) { writers.emplace_back(scope, transaction, bad->table()).write(std::move(rows)); });
    }
    if (!applier) transaction.lock(appended);

    next.rows += counts.changed();
    transaction.commit([&] {
      for (tables::TableWriter& writer : writers) writer.record(writer.table().id);
      if (applier) applier->record();
      if (plan.follows_database()) next.targets = identify_targets(scope, plan, next);
      edit_pipe(scope, pipe, [&](Pipe& stored) { set_position(scope, stored, next); });
    });
    committed = std::move(next);
    note_written(writers);
    if (applier) std::ranges::move(applier->written(), std::back_inserter(written_));
    return counts;
  }

  void note_written(const std::list<tables::TableWriter>& writers) {
    for (const tables::TableWriter& writer : writers) written_.emplace_back(writer.table(), writer.partitions());
  }

  std::vector<std::pair<Table, std::vector<lake::Partition>>> written_;
};

class TopicTarget final : public BasicTarget {
 public:
  TopicTarget(const WriteScope& of, const Pipe& stored, const PipePlan& way)
      : BasicTarget(of, stored, way), positions_(plan.position_topic(scope, pipe).value()), producer_(connect()) {
    // The producer has fenced the last one, so nothing of this pipe's can commit later than what is read now.
    committed = positions_.read_settled();
    cover(committed, scan::Snapshot::take(*scope.snapshots.topics().cluster(*plan.target_topic),
                                          plan.target_topic->topic(), scope.context.cancellation, ignore_notice));
    if (committed.sequence > pipe.position.sequence) remember();
    scope.snapshots.topics().keep_order();
  }

  tables::ChangeCounts commit(const scan::Plan& part, Position next) override {
    tables::ChangeCounts counts;
    try {
      producer_.begin();
      tables::Binder binder = plan.binder(scope, part);
      counts.inserted = send(inserted_rows(binder), kTarget, *plan.target_topic,
                             tables::gives_values(plan.mapping, *plan.target_topic));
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
    const auto cluster = producers_cluster(scope, *plan.target_topic);
    const auto describe = [&](const scan::Table& table) {
      return cluster->describe_or_create(table.topic(), scope.context.notice, scope.context.cancellation);
    };
    std::vector topics{describe(*plan.target_topic), positions_.describe_or_create(scope.context.notice)};
    if (bad) topics.push_back(describe(bad->topic()));
    return {cluster, topics, positions_.name(), scope.context.cancellation};
  }

  std::int64_t send(engine::Translation rows, Topic topic, const scan::Table& table, bool with_values) {
    const std::unique_ptr<engine::RowStream> stream = scope.executor.run(std::move(rows));
    const scan::TopicWrite write{table, [&] { return stream->next(); }, with_values, /*passes_tombstones=*/true};
    return static_cast<std::int64_t>(scan::send_rows(write, producer_, topic, scope.context.cancellation));
  }

  PositionTopic positions_;
  kafka::Producer producer_;
};

}  // namespace

std::unique_ptr<PipeTarget> PipeTarget::open(const WriteScope& scope, const Pipe& pipe, const PipePlan& plan) {
  if (plan.target_topic) return std::make_unique<TopicTarget>(scope, pipe, plan);
  if (plan.target_metadata) return open_iceberg_target(scope, pipe, plan);
  return std::make_unique<FilesTarget>(scope, pipe, plan);
}

Properties identify_targets(const ReadScope& scope, const PipePlan& plan, const Position& position) {
  if (plan.target_topic) {
    return {{fmt::format("topic '{}'", plan.target_topic->topic()),
             id_text(scope.snapshots.topics().snapshot(*plan.target_topic).info.topic)}};
  }
  const auto* apply = std::get_if<hiveql::ApplyChanges>(&plan.body.statement);
  std::vector names{apply != nullptr ? apply->table : plan.insert()->table};
  if (apply != nullptr && apply->type == 4) names.push_back({apply->table.database, apply->table.name + "_history"});
  Properties targets;
  for (const hiveql::TableName& name : names) {
    const std::optional<Table> table = scope.names.find_table(name);
    const std::string key = fmt::format("table `{}.{}`", scope.names.key_of(name).first, name.name);
    const std::string before = find_property(position.targets, key).value_or("");
    if (!table && before.empty() && plan.follows_database()) continue;
    if (table && has(*table, Capability::Snapshots)) {
      targets[key] = "iceberg " + metadata_of(scope, *table)->uuid;
      continue;
    }
    // An external table that is declared again over its folder has the same rows.
    const bool is_same = table && (before.starts_with(fmt::format("{} ", table->id)) ||
                                   (table->external && before.ends_with(" " + table->location) &&
                                    !is_vacant(scope, table->location, table->location)));
    targets[key] = is_same ? before : fmt::format("{} {}", table ? table->id : 0, table ? table->location : "");
  }
  return targets;
}

void check_bad_records(const ReadScope& scope, const Pipe& pipe, const PipePlan& plan, const hiveql::TableName& table) {
  try {
    std::ignore = BadRecords(scope, pipe, plan, table).rows({plan.source});
  } catch (const Error& error) {
    throw error.within(fmt::format("cannot keep bad records in `{}`", table.name));
  }
}

}  // namespace dipper::pipes

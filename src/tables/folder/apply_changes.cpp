#include "tables/folder/apply_changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/files/format.h"
#include "formats/text/printing.h"
#include "settings/queries.h"
#include "tables/definitions.h"
#include "tables/folder/dimension_events.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/rewrite.h"
#include "tables/kind.h"

namespace dipper::tables {
namespace {

using catalog::Table;
namespace dimension = engine::dimension;

constexpr std::size_t kOffsetInPosition = 3;

/// Renames the files of events that have the format's usual suffix, which other engines would read as the table's rows.
void drop_suffixes(const ReadScope& scope, lake::Commit& commit, const Table& events) {
  const std::shared_ptr<const lake::Table> rows = rows_of(scope, events);
  const std::string suffix = engine::file_format(events.serde).suffix(rows->layout().definition, /*is_hidden=*/false);
  for (const lake::DataFile& each : rows->files(rows->partitions())) {
    if (!each.file.path.ends_with(suffix) || commit.removes(each.file)) continue;
    commit.take(root_of(events), events.location, commit.new_name(""), each.file.path, lake::Commit::Source::Shared);
    commit.remove(root_of(events), events.location, each.file);
  }
}

}  // namespace

ChangeCounts& ChangeCounts::operator+=(const ChangeCounts& more) {
  return *this = {inserted + more.inserted, updated + more.updated, deleted + more.deleted, unchanged + more.unchanged};
}

execution::Result ChangeCounts::result() const {
  return execution::values_result(
      {{"inserted", Kind::BigInt}, {"updated", Kind::BigInt}, {"deleted", Kind::BigInt}, {"unchanged", Kind::BigInt}},
      {{Value::of_integer(inserted), Value::of_integer(updated), Value::of_integer(deleted),
        Value::of_integer(unchanged)}});
}

ChangeApplier::ChangeApplier(const ReadScope& scope, Transaction& transaction, hiveql::ApplyChanges apply,
                             engine::Names& names, const scan::Plan* part, std::vector<Table> others_to_lock)
    : scope_(scope), transaction_(transaction), apply_(std::move(apply)) {
  const hiveql::TableName name = apply_.table;
  targets_.push_back(find_target(name, apply_.type == 4 ? 1 : apply_.type));
  if (apply_.type == 4) targets_.push_back(find_target({name.database, name.name + "_history", name.position}, 2));
  for (const Target& target : targets_) others_to_lock.push_back(target.table);
  transaction.lock(others_to_lock);
  if (!apply_.debezium) {
    prepare_all(names);
    return;
  }
  // The run that held the lock before may have recorded another schema.
  for (Target& target : targets_) {
    if (target.table.id != 0) target.table = scope.names.require_table({target.table.database, target.table.name});
  }
  debezium::Batch& batch = debezium_.emplace(scope, apply_, part, targets_[0].table);
  if (!batch.has_columns()) {
    targets_.clear();
    return;
  }
  for_each_target([&](Target& target) {
    const std::vector<catalog::Column> columns = target.table.columns;
    batch.evolve(target.table, target.type);
    if (target.table.columns != columns) transaction.at(target.table.location).redefine(target.table.location);
  });
  apply_ = batch.lower();
  Binder binder = batch.binder();
  prepare_all(binder);
}

void ChangeApplier::for_each_target(const std::function<void(Target&)>& step) {
  for (Target& target : targets_) {
    try {
      step(target);
    } catch (const Error& error) {
      throw error.within(fmt::format("cannot apply changes to `{}`", target.table.name)).at(apply_.table.position);
    }
  }
}

void ChangeApplier::prepare_all(engine::Names& names) {
  std::vector<Field> source = engine::translate_events(apply_, {}, names, scope_.dialect).columns;
  source.pop_back();
  std::set<std::string> needed;
  if (!apply_.sequence.empty()) needed.insert(apply_.sequence);
  if (debezium_) std::ranges::move(debezium::log_columns(), std::inserter(needed, needed.end()));
  for_each_target([&](Target& target) {
    prepare(target, source);
    for (const std::size_t column : target.roles.value().given) needed.insert(target.roles->columns[column].name);
  });
  events_ = engine::translate_events(apply_, {needed.begin(), needed.end()}, names, scope_.dialect);
  // This checks that each column can take its values.
  for (const Target& target : targets_) steps_for(target);
}

ChangeApplier::Target ChangeApplier::find_target(const hiveql::TableName& name, int type) {
  if (scope_.names.find_table(name)) return {type, require_rewritable(scope_, name, "APPLY CHANGES")};
  Table table = named(scope_, name);
  table.kind = Table::Kind::Files;
  table.serde = lake::kDefaultSerde;
  table.temporary = !targets_.empty() && targets_[0].table.temporary;
  table.location =
      table.temporary ? scope_.stores.temporary_tables().new_table_folder() : default_folder(scope_, table);
  return {type, table};
}

void ChangeApplier::prepare(Target& target, const std::vector<Field>& source) {
  Table& table = target.table;
  const std::vector<Field> kept = dimension::kept_columns(apply_, source);
  const std::optional<Table> stored = scope_.stores.catalog_of(table).tables().find(table.database, table.name);
  if (table.id == 0) {
    if (stored) throw changed_meanwhile(table);
    table.columns = stored_columns(definitions_of(dimension::new_columns(apply_, target.type, source), {}));
    check_definition(scope_, table);
    claim_folder(scope_, transaction_, table, /*must_be_vacant=*/true);
    if (has_events(scope_, table)) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("{} holds the events of an earlier table", table.location),
                  Hint{"remove its folders _events-1 and _erased-1"});
    }
  }
  const std::string signature = signature_of(apply_, target.type);
  if (const auto before = stored ? find_property(stored->properties, kScdProperty) : std::nullopt;
      before && before != signature) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("it was filled as ({}), not as ({})", *before, signature),
                Hint{"apply them to a new table, or TRUNCATE this one first"});
  }
  target.roles.emplace(apply_, target.type, source, layout_of(scope_, table)->all_columns());
  for (const Field& column : kept) {
    if (column.name == apply_.sequence || std::ranges::count(target.roles->columns, column.name, &Field::name) > 0) {
      continue;
    }
    scope_.context.notice_once()(
        fmt::format("`{}` has no column `{}`, so that is not kept; COLUMNS * EXCEPT says so", table.name, column.name));
  }
}

std::unique_ptr<dimension::Steps> ChangeApplier::steps_for(const Target& target) {
  const dimension::Roles& roles = target.roles.value();
  const Table erased =
      erased_table(target.table, dimension::erased_columns(roles.columns, roles.keys, roles.sequence_type));
  const bool has_erased = roles.is_sequenced && !is_vacant(scope_, target.table.location, erased.location);
  const auto rows = rows_of(scope_, target.table);
  const auto events = rows_of(scope_, events_table(target.table, roles.hidden_columns()));
  const auto erasures = has_erased ? rows_of(scope_, erased) : nullptr;
  const auto is_empty = [](const lake::Table& table) { return table.files(table.partitions()).empty(); };
  if (!debezium_ && !erasures && is_empty(*rows) && is_empty(*events)) {
    return std::make_unique<dimension::FirstSteps>(apply_, roles, events_.columns, rows, events, nullptr,
                                                   scope_.dialect);
  }
  if (!debezium_) {
    return std::make_unique<dimension::Steps>(apply_, roles, events_.columns, rows, events, erasures, scope_.dialect);
  }
  return std::make_unique<dimension::LogSteps>(apply_, roles, events_.columns, rows, events, erasures, scope_.dialect,
                                               debezium_->added());
}

ChangeCounts ChangeApplier::apply() {
  if (targets_.empty()) return {};
  const bool is_empty = scope_.executor.hold(dimension::kSource, events_) == 0;
  if (is_empty && !apply_.snapshot) return {};
  if (is_empty && !scope_.settings.get(settings::kSnapshotAllowEmpty)) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the snapshot is empty, so it would delete every key of `{}`", apply_.table.name),
                Hint{"if that is meant, SET dipper.snapshot.allow.empty=true"});
  }
  if (is_empty && !apply_.sequence.empty()) {
    throw Error(ErrorCode::InvalidArgument, "an empty snapshot has no sequence at which to delete the keys",
                Hint{"apply them as events, with APPLY AS DELETE WHEN true"});
  }
  // For type 4 the history comes last, and its counts take in late events too.
  ChangeCounts counts;
  for (const Target& target : targets_) counts = apply_to(target);
  return counts;
}

void ChangeApplier::judge(const dimension::Steps& steps) {
  scope_.executor.hold(dimension::kOldRows, steps.old_rows());
  scope_.executor.hold(dimension::kOldEvents, steps.old_events());
  scope_.executor.hold(dimension::kJudged, steps.judged());
}

void ChangeApplier::judge_log(dimension::LogSteps& steps, const Target& target) {
  refuse_any(steps.find_null(), "an event has a NULL key, or no position in the database's log",
             "FROM DEBEZIUM reads the PostgreSQL and MySQL connectors' events; for others, write a query after FROM");
  steps.plan(scope_.executor.values_of(scope_.executor.job(steps.survey())).at(0));
  judge(steps);
  refuse_any(steps.find_clash(),
             "the database's log has gone back to earlier positions, as after a failover or a restore",
             "have the connector take a new snapshot, and apply the records from there on to a new table");
  for (const std::size_t column : steps.unavailable()) {
    try {
      refuse_any(steps.find_unknown(column),
                 fmt::format("Debezium left out the unchanged value of `{}`, and no earlier event has it",
                             target.roles.value().columns[column].name),
                 fmt::format("if the row's key has just changed, run it again; else apply the topic from its snapshot "
                             "on, or store NULL with SET {}=null, which a pipe takes as "
                             "a property",
                             settings::kDebeziumUnknownValues.key));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::InvalidArgument) throw;
      if (scope_.settings.get(settings::kDebeziumUnknownValues) == "fail") throw IncompleteBatch(error);
      scope_.context.notice(error.what());
    }
  }
}

void ChangeApplier::refuse_nulls(const dimension::Steps& steps) {
  refuse_any(steps.find_null(), "an event has a NULL key or sequence",
             "leave such rows out, with WHERE in a query after FROM");
}

void ChangeApplier::refuse_clashes(const dimension::Steps& steps) {
  if (apply_.sequence.empty()) {
    refuse_any(steps.find_clash(), "two different rows have one key", "say which is the later, with SEQUENCE BY");
  } else {
    refuse_any(steps.find_clash(), "two different rows have one key and sequence",
               "SEQUENCE BY a column that tells them apart");
  }
}

ChangeCounts ChangeApplier::apply_to(const Target& target) {
  const std::unique_ptr<dimension::Steps> planned = steps_for(target);
  const dimension::Steps& steps = *planned;
  if (auto* first = dynamic_cast<dimension::FirstSteps*>(planned.get())) return fill(target, *first);
  if (auto* of_log = dynamic_cast<dimension::LogSteps*>(planned.get())) {
    judge_log(*of_log, target);
  } else {
    refuse_nulls(steps);
    judge(steps);
    refuse_clashes(steps);
  }

  write(target.table, dimension::kRowChanges, steps.row_changes());
  // Without a sequence no event can be late, so none need be remembered.
  if (!apply_.sequence.empty()) {
    const Table events = events_table(target.table, target.roles.value().hidden_columns());
    write(events, dimension::kEventChanges, steps.event_changes());
    drop_suffixes(scope_, transaction_.at(events.location), events);
  }
  const std::vector<Value> counts = scope_.executor.values_of(scope_.executor.job(steps.counts())).at(0);
  if (counts[4].integer() > 0) {
    scope_.context.notice(fmt::format(
        "{} of the keys that the snapshot lacks stay in `{}`, because they are no older than its highest sequence",
        counts[4].integer(), target.table.name));
  }
  return {counts[0].integer(), counts[1].integer(), counts[2].integer(), counts[3].integer()};
}

ChangeCounts ChangeApplier::fill(const Target& target, dimension::FirstSteps& steps) {
  refuse_nulls(steps);
  const std::uint64_t busy_keys = scope_.executor.hold(dimension::kBusyKeys, steps.busy_keys());
  steps.plan(busy_keys);
  if (busy_keys > 0) {
    scope_.executor.hold(dimension::kJudged, steps.judged());
    refuse_clashes(steps);
  }
  const std::vector<Value> totals = scope_.executor.values_of(scope_.executor.job(steps.totals())).at(0);
  if (totals[3].integer() > 0) writers_.emplace_back(scope_, transaction_, target.table).write(steps.rows());
  if (totals[4].integer() > 0 && !apply_.sequence.empty()) {
    const Table events = events_table(target.table, target.roles.value().hidden_columns());
    writers_.emplace_back(scope_, transaction_, events).write(steps.events());
  }
  return {.inserted = totals[0].integer(), .updated = totals[1].integer(), .unchanged = totals[2].integer()};
}

void ChangeApplier::refuse_any(engine::Translation query, std::string_view problem, std::string hint) {
  std::vector<std::string> shown = apply_.keys;
  if (!apply_.sequence.empty()) shown.push_back(debezium_ ? "offset" : apply_.sequence);
  const std::unique_ptr<engine::RowStream> stream = scope_.executor.run(std::move(query));
  const std::optional<formats::RowsView> found = stream->next();
  if (!found) return;
  for (std::size_t index = 0; index < shown.size(); ++index) {
    const formats::ColumnReader& whole = found->columns[index];
    const formats::ColumnReader& column =
        debezium_ && index == apply_.keys.size() ? whole.child(kOffsetInPosition) : whole;
    std::string text;
    formats::print_value(text, column, 0, scope_.dialect.zone);
    shown[index] += " = " + (column.is_null(0) || column.type().is_numeric() ? text : excerpt(text));
  }
  throw Error(ErrorCode::InvalidArgument, fmt::format("{}: {}", problem, join(shown, ", ")), Hint{std::move(hint)});
}

void ChangeApplier::write(const Table& table, dimension::Held id, engine::Translation changes) {
  if (scope_.executor.hold(id, std::move(changes)) == 0) return;
  write_changes(scope_, writers_.emplace_back(scope_, transaction_, table), id, summarise_changes(scope_, id));
}

void ChangeApplier::record() {
  for (const Target& target : targets_) {
    Table table =
        target.table.id == 0 ? target.table : scope_.names.require_table({target.table.database, target.table.name});
    const Table before = table;
    table.properties[kScdProperty] = signature_of(apply_, target.type);
    if (debezium_) {
      table.columns = target.table.columns;
      table.properties[settings::kDebeziumSource.key] = target.table.properties.at(settings::kDebeziumSource.key);
    }
    if (table.properties == before.properties && table.columns == before.columns) continue;
    table.id == 0 ? store_new(scope_, table) : store(scope_, table);
  }
  for (TableWriter& writer : writers_) writer.record(writer.table().id);
}

}  // namespace dipper::tables

#include "tables/changes/apply_changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "formats/text/printing.h"
#include "settings/queries.h"
#include "tables/changes/erasure.h"
#include "tables/definitions.h"
#include "tables/folder/dimension_events.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/kind.h"

namespace dipper::tables {
namespace {

using catalog::Table;
namespace dimension = engine::dimension;

constexpr std::size_t kOffsetInPosition = 3;

TablePart events_part(const dimension::Roles& roles) { return {TablePart::Role::Events, roles.hidden_columns()}; }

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
  const auto has_snapshots = [](const Target& target) { return has(target.table, Capability::Snapshots); };
  if (apply_.type == 4 && std::ranges::any_of(targets_, has_snapshots)) {
    throw Error(ErrorCode::Unsupported, "type 4 changes two tables at once, and Iceberg tables commit apart",
                Hint{"apply the changes to one table as type 1, and to another as type 2"}, name.position);
  }
  for (const Target& target : targets_) others_to_lock.push_back(target.table);
  transaction.lock(others_to_lock);
  for (Target& target : targets_) {
    target.editor = kind_of(target.table).editor(scope, transaction, target.table);
    // The run that held the lock before may have recorded another schema.
    target.table = target.editor->table();
  }
  if (!apply_.debezium) {
    prepare_all(names);
    return;
  }
  debezium::Batch& batch = debezium_.emplace(scope, apply_, part, targets_[0].table);
  if (!has_source()) return;
  for_each_target([&](Target& target) {
    batch.evolve(target.table, target.type);
    target.editor->set_columns(target.table.columns);
    target.editor->set_property(settings::kDebeziumSource.key,
                                target.table.properties.at(settings::kDebeziumSource.key));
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
  if (scope_.names.find_table(name)) return {type, require_editable(scope_, name, "APPLY CHANGES")};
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
  if (table.id == 0) {
    if (scope_.stores.catalog_of(table).tables().find(table.database, table.name)) throw changed_meanwhile(table);
    table.columns = stored_columns(definitions_of(dimension::new_columns(apply_, target.type, source), {}));
    check_definition(scope_, table);
    target.editor->set_columns(table.columns);
    claim_folder(scope_, transaction_, table, /*must_be_vacant=*/true);
    if (has_events(scope_, table)) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("{} holds the events of an earlier table", table.location),
                  Hint{"remove its folders _events-1 and _erased-1"});
    }
  }
  const std::string signature = signature_of(apply_, target.type);
  if (const auto before = find_property(table.properties, kScdProperty); before && before != signature) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("it was filled as ({}), not as ({})", *before, signature),
                Hint{"apply them to a new table, or TRUNCATE this one first"});
  }
  target.editor->set_property(kScdProperty, signature);
  target.roles.emplace(apply_, target.type, source, target.editor->rows({})->layout().all_columns());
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
  TableEditor& editor = *target.editor;
  const TablePart erased{TablePart::Role::Erased,
                         dimension::erased_columns(roles.columns, roles.keys, roles.sequence_type)};
  const auto rows = editor.rows({});
  const auto events = editor.rows(events_part(roles));
  const auto erasures = roles.is_sequenced && editor.has_files(erased.role) ? editor.rows(erased) : nullptr;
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
  if (!has_source()) return {};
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

  write(target, {}, dimension::kRowChanges, steps.row_changes());
  // Without a sequence no event can be late, so none need be remembered.
  if (!apply_.sequence.empty()) {
    write(target, events_part(target.roles.value()), dimension::kEventChanges, steps.event_changes());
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
  if (totals[3].integer() > 0) target.editor->replace({}, {}, steps.rows());
  if (totals[4].integer() > 0 && !apply_.sequence.empty()) {
    target.editor->replace(events_part(target.roles.value()), {}, steps.events());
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

void ChangeApplier::write(const Target& target, const TablePart& part, dimension::Held id,
                          engine::Translation changes) {
  if (scope_.executor.hold(id, std::move(changes)) == 0) return;
  write_changes(scope_, *target.editor, part, id, summarise_changes(scope_, id));
}

void ChangeApplier::commit() {
  targets_.size() == 1 ? targets_[0].editor->commit() : transaction_.commit([&] { record(); });
}

void ChangeApplier::record() {
  for (const Target& target : targets_) target.editor->record();
}

TableEditor::Written ChangeApplier::written() const {
  TableEditor::Written all;
  for (const Target& target : targets_) std::ranges::move(target.editor->written(), std::back_inserter(all));
  return all;
}

}  // namespace dipper::tables

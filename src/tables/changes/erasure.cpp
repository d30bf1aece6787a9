#include "tables/changes/erasure.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "engine/dimension/erasure.h"
#include "engine/dimension/log_steps.h"
#include "tables/debezium/source_record.h"

namespace dipper::tables {
namespace {

using catalog::Table;
namespace dimension = engine::dimension;

/// A table need not keep its sequence, and then only the hidden files tell the type. Empty if there are none.
std::optional<Type> sequence_type(TableEditor& editor, const hiveql::ApplyChanges& apply) {
  const std::vector<Field> columns = editor.rows({})->layout().all_columns();
  if (apply.sequence == dimension::kLogPosition) return dimension::log_position_type();
  const auto own = std::ranges::find(columns, apply.type == 2 ? "valid_from" : apply.sequence, &Field::name);
  return own != columns.end() ? own->type : editor.sequence_type();
}

bool write_held(const ReadScope& scope, TableEditor& editor, const TablePart& part, dimension::Held id) {
  const ChangeSummary summary = summarise_changes(scope, id);
  write_changes(scope, editor, part, id, summary);
  return summary.rows > 0;
}

}  // namespace

std::string signature_of(const hiveql::ApplyChanges& apply, int type) {
  const auto sorted = [](std::vector<std::string> names) {
    std::ranges::sort(names);
    return join(names, ", ");
  };
  return fmt::format("type {}; keys {}{}{}", type, sorted(apply.keys),
                     apply.sequence.empty() ? "" : "; sequence " + apply.sequence,
                     type < 2 || apply.tracked.empty() ? "" : "; tracks " + sorted(apply.tracked));
}

hiveql::ApplyChanges recorded_in(const Table& table) {
  hiveql::ApplyChanges apply;
  for (const std::string& part : list_of(settings::kScdSignature.read(table.properties), ';')) {
    const std::string rest = part.substr(part.find(' ') + 1);
    if (part.starts_with("type ")) apply.type = parse_number<int>(rest).value_or(1);
    if (part.starts_with("keys ")) apply.keys = list_of(rest);
    if (part.starts_with("sequence ")) apply.sequence = rest;
    if (part.starts_with("tracks ")) apply.tracked = list_of(rest);
  }
  return apply;
}

void note_rename(Table& table, const std::string& from, const std::string& to) {
  hiveql::ApplyChanges apply = recorded_in(table);
  std::ranges::replace(apply.keys, from, to);
  std::ranges::replace(apply.tracked, from, to);
  table.properties[kScdProperty] = signature_of(apply, apply.type);
  table.properties[settings::kDebeziumRenames.key] = debezium::Renames(table).text_with(from, to);
}

bool erase_events(const ReadScope& scope, TableEditor& editor, std::optional<std::int64_t> changes) {
  const hiveql::ApplyChanges apply = recorded_in(editor.table());
  const std::optional<Type> type = apply.sequence.empty() ? std::nullopt : sequence_type(editor, apply);
  if (!type) return false;
  const dimension::Erasure erasure(apply, *type, editor.rows({}));
  const TablePart events{TablePart::Role::Events, erasure.event_columns()};
  const TablePart erased{TablePart::Role::Erased, erasure.erased_columns()};
  if (scope.executor.hold(dimension::kSpans, erasure.spans(changes, editor.rows(events))) == 0) return false;
  scope.executor.hold(dimension::kEventChanges, erasure.event_changes(editor.rows(events)));
  scope.executor.hold(dimension::kErasedChanges, erasure.erased_changes(editor.rows(erased)));
  const bool has_removed = write_held(scope, editor, events, dimension::kEventChanges);
  return write_held(scope, editor, erased, dimension::kErasedChanges) || has_removed;
}

void erase_orphaned_events(const WriteScope& scope, const Table& table) try {
  if (recorded_in(table).sequence.empty() || kind_of(table).editor == nullptr) return;
  scope.snapshots.release();
  Transaction transaction(scope);
  transaction.lock({table});
  const std::unique_ptr<TableEditor> editor = kind_of(table).editor(scope, transaction, table);
  if (erase_events(scope, *editor, std::nullopt)) editor->commit();
} catch (const Error& error) {
  // The statement has committed, so it must not seem to have failed, or start again.
  scope.context.notice(
      fmt::format("the hidden events of the removed keys stay until the next DELETE: {}", error.what()));
}

}  // namespace dipper::tables

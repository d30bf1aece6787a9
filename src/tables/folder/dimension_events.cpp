#include "tables/folder/dimension_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "engine/dimension/erasure.h"
#include "engine/dimension/log_steps.h"
#include "engine/files/format.h"
#include "storage/path.h"
#include "tables/debezium/source_record.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/folder/rewrite.h"

namespace dipper::tables {
namespace {

using catalog::Table;
namespace dimension = engine::dimension;

/// The number in the folder's name is its format.
Table hidden_table(Table table, std::string_view folder, const std::vector<Field>& columns) {
  table.hidden = true;
  table.external = false;
  table.location = storage::child(table.location, folder);
  table.columns = stored_columns(definitions_of(columns, {}));
  table.partition_keys.clear();
  table.properties["parquet.column.index.access"] = "false";
  table.properties["orc.force.positional.evolution"] = "false";
  return table;
}

/// The options that `signature_of` has recorded.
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

/// A table need not keep its sequence, and then only the hidden files tell the type. Empty if there are none.
std::optional<Type> sequence_type(const ReadScope& scope, const Table& table, const hiveql::ApplyChanges& apply) {
  const std::vector<Field> columns = layout_of(scope, table)->all_columns();
  if (apply.sequence == dimension::kLogPosition) return dimension::log_position_type();
  const auto own = std::ranges::find(columns, apply.type == 2 ? "valid_from" : apply.sequence, &Field::name);
  if (own != columns.end()) return own->type;
  const std::shared_ptr<lake::Snapshot> snapshot = scope.snapshots.at(table.location);
  for (const lake::Listing& listing :
       snapshot->list(std::array{events_table(table).location}, lake::Snapshot::Reach::Data)) {
    if (!listing.files.empty()) {
      return scope.executor.connection().stored_type(engine::file_format(table.serde), snapshot->open(listing.files[0]),
                                                     "__sequence");
    }
  }
  return std::nullopt;
}

bool write_held(const ReadScope& scope, Transaction& transaction, const Table& hidden, dimension::Held id) {
  const ChangeSummary summary = summarise_changes(scope, id);
  TableWriter writer(scope, transaction, hidden);
  if (summary.rows > 0) write_changes(scope, writer, id, summary);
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

Table events_table(const Table& table, const std::vector<Field>& columns) {
  return hidden_table(table, "_events-1", columns);
}

Table erased_table(const Table& table, const std::vector<Field>& columns) {
  return hidden_table(table, "_erased-1", columns);
}

bool has_events(const ReadScope& scope, const Table& table) {
  return !is_vacant(scope, table.location, events_table(table).location) ||
         !is_vacant(scope, table.location, erased_table(table).location);
}

void remove_events(const ReadScope& scope, Transaction& transaction, const Table& table) {
  empty_folders(scope, transaction, table, {events_table(table).location, erased_table(table).location});
}

void note_rename(Table& table, const std::string& from, const std::string& to) {
  hiveql::ApplyChanges apply = recorded_in(table);
  std::ranges::replace(apply.keys, from, to);
  std::ranges::replace(apply.tracked, from, to);
  table.properties[kScdProperty] = signature_of(apply, apply.type);
  table.properties[settings::kDebeziumRenames.key] = debezium::Renames(table).text_with(from, to);
}

void rewrite_events(const ReadScope& scope, Transaction& transaction, const Table& table, const Table& read_as) {
  const Type position = dimension::log_position_type();
  const std::vector<std::size_t> keys =
      engine::columns_named(recorded_in(table).keys, layout_of(scope, table)->all_columns(), 0);
  const auto hidden_tables = [&](const Table& owner) {
    std::vector<Field> columns = layout_of(scope, owner)->all_columns();
    const Table erased = erased_table(owner, dimension::erased_columns(columns, keys, position));
    return std::array{events_table(owner, dimension::event_columns(std::move(columns), position)), erased};
  };
  const std::array<Table, 2> before = hidden_tables(read_as);
  for (std::size_t index = 0; const Table& hidden : hidden_tables(table)) {
    TableWriter writer(scope, transaction, hidden);
    rewrite_all(scope, writer, before.at(index++));
  }
}

bool erase_events(const ReadScope& scope, Transaction& transaction, const Table& table,
                  std::optional<std::int64_t> changes) {
  const hiveql::ApplyChanges apply = recorded_in(table);
  const std::optional<Type> type = apply.sequence.empty() ? std::nullopt : sequence_type(scope, table, apply);
  if (!type) return false;
  const dimension::Erasure erasure(apply, *type, rows_of(scope, table));
  const Table events = events_table(table, erasure.event_columns());
  const Table erased = erased_table(table, erasure.erased_columns());
  if (scope.executor.hold(dimension::kSpans, erasure.spans(changes, rows_of(scope, events))) == 0) {
    return false;
  }
  scope.executor.hold(dimension::kEventChanges, erasure.event_changes(rows_of(scope, events)));
  scope.executor.hold(dimension::kErasedChanges, erasure.erased_changes(rows_of(scope, erased)));
  const bool has_removed = write_held(scope, transaction, events, dimension::kEventChanges);
  return write_held(scope, transaction, erased, dimension::kErasedChanges) || has_removed;
}

void erase_orphaned_events(const WriteScope& scope, const Table& table) try {
  if (recorded_in(table).sequence.empty()) return;
  scope.snapshots.release();
  Transaction transaction(scope);
  transaction.lock({table});
  if (erase_events(scope, transaction, table, std::nullopt)) transaction.commit([] {});
} catch (const Error& error) {
  // The statement has committed, so it must not seem to have failed, or start again.
  scope.context.notice(
      fmt::format("the hidden events of the removed keys stay until the next DELETE: {}", error.what()));
}

}  // namespace dipper::tables

#include "tables/folder/dimension_events.h"

#include <array>

#include "engine/dimension/log_steps.h"
#include "storage/path.h"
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

}  // namespace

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

}  // namespace dipper::tables

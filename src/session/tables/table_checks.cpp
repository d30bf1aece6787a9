#include "session/tables/table_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "session/rights/detours.h"
#include "session/tables/file_tables.h"
#include "session/tables/folders.h"

namespace dipper::session {

using catalog::Table;

Table named(State& state, const hiveql::TableName& name) {
  const auto [database, table] = state.key_of(name);
  state.require_database(database);
  return {.database = database, .name = table};
}

std::vector<catalog::Column> columns_of(State& state, const Table& table) {
  if (table.kind != Table::Kind::Topic || !table.columns.empty()) return table.columns;
  return stored_columns(definitions_of(state.compile(table)->definition().columns, {}));
}

void check_definition(State& state, Table& table) {
  refuse_detour(state, table);
  if (table.kind == Table::Kind::View || !table.unreadable.empty()) return;
  for (const Properties* properties : {&table.properties, &table.serde_properties}) {
    for (const auto& [key, value] : *properties) check_property(key, value);
  }
  if (table.kind == Table::Kind::Topic) {
    kafka::ClientConfig::for_producer(state.compile(table)->definition().properties, state.notice_once());
    return;
  }
  if (table.columns.empty()) {
    throw Error(ErrorCode::InvalidArgument, "the table has no columns",
                Hint{"list at least one that is no partition key, or write AS SELECT or LIKE"});
  }
  const std::shared_ptr<const lake::Layout> layout = state.layout(table);
  for (const Field& column : layout->columns) {
    if (std::ranges::count(table.partition_keys, column.name, &catalog::Column::name) > 0) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` is both a column and a partition key", column.name),
                  Hint{"list it only under PARTITIONED BY"});
    }
    if (column.type.contains(Kind::Void)) {
      throw Error(ErrorCode::WrongType, fmt::format("the column `{}` has no type", column.name),
                  Hint{"give it one with CAST"});
    }
  }
  table.external = boolean_property(table.properties, "EXTERNAL", table.external);
  table.properties.erase("EXTERNAL");
  owns_files(table);
}

std::int64_t store(State& state, const Table& table) {
  state.require_database(table.database);
  catalog::Catalog& catalog = state.catalog_of(table);
  if (!catalog.find_database(table.database)) catalog.add_database({table.database});
  return state.put_table(table);
}

std::int64_t store_new(State& state, const Table& table) {
  if (state.catalog_of(table).find_table(table.database, table.name)) throw changed_meanwhile(table);
  OtherTables(state, {}).check_placing(table, table.location);
  return store(state, table);
}

}  // namespace dipper::session

#include "metastore/table_ids.h"

#include <fmt/format.h>

#include "metastore/definitions.h"

namespace dipper::metastore {
namespace {

Properties identity_of(const Record& record) {
  return {{"created", std::to_string(record[wire::table::kCreated])}, {"id", std::to_string(record[wire::table::kId])}};
}

/// A metastore that is upgraded to Hive 4 begins to give ids.
bool is_row_of(const catalog::Table& row, const Record& record) {
  Properties identity = identity_of(record);
  if (find_property(row.properties, "id") == "0") identity["id"] = "0";
  return row.properties == identity;
}

/// A view that was made here lends its maker's rights, for as long as nobody else changes its query.
catalog::Table with_row(catalog::Table table, const catalog::Table& row) {
  table.id = row.id;
  if (table.kind != catalog::Table::Kind::View || row.query != table.query) return table;
  table.query_columns = row.query_columns.size() == table.columns.size() ? row.query_columns : Names();
  table.query_database = row.query_database;
  table.definer = row.definer;
  table.checked_tables = row.checked_tables;
  return table;
}

}  // namespace

std::optional<catalog::Table> TableIds::recognise(const Record& record) {
  catalog::Table table = table_from(record);
  const std::optional<catalog::Table> row = home_.tables().find(table.database, table.name);
  if (!row || row->properties != identity_of(record) || row->location != table.location ||
      row->columns != table.columns) {
    return std::nullopt;
  }
  return with_row(std::move(table), *row);
}

std::optional<catalog::Table> TableIds::former_row(const Record& record,
                                                   const std::multimap<Properties, catalog::Table>& rows,
                                                   Client& client) {
  for (auto [next, end] = rows.equal_range(identity_of(record)); next != end; ++next) {
    const catalog::Table& row = next->second;
    if (record[wire::table::kId] != 0) return row;
    // Without ids it can only be guessed, which is worth the risk where a table would otherwise lose its masks.
    if (home_.masks().list(row.id).empty() || row.columns != table_from(record).columns) continue;
    const std::optional<Record> holder = client.find_table(row.database, row.name);
    if (!holder || !is_row_of(row, *holder)) return row;
  }
  return std::nullopt;
}

std::vector<catalog::Table> TableIds::adopt(const Records& records, Client& client) {
  std::multimap<Properties, catalog::Table> rows;
  for (const std::string& database : records.empty() ? Names() : home_.databases().names()) {
    for (const catalog::Table& row : home_.tables().list(database)) rows.emplace(row.properties, row);
  }
  std::vector<catalog::Table> tables;
  for (const Record& record : records) {
    catalog::Table table = table_from(record);
    std::optional<catalog::Table> row = home_.tables().find(table.database, table.name);
    const std::vector<catalog::Mask> namesakes = row ? home_.masks().list(row->id) : std::vector<catalog::Mask>();
    if (!row || !is_row_of(*row, record)) row = former_row(record, rows, client);
    if (row) table = with_row(std::move(table), *row);
    table.id = store(table, record);
    // Spark overwrites a table by dropping it and making it again.
    for (catalog::Mask mask : row ? std::vector<catalog::Mask>() : namesakes) {
      mask.table_id = table.id;
      mask.field_ids.clear();
      home_.masks().put(mask);
    }
    tables.push_back(std::move(table));
  }
  return tables;
}

std::int64_t TableIds::reserve(const catalog::Table& table) { return store(table, {}); }

bool TableIds::stands_for(const catalog::Table& table, const Record* record) {
  const std::optional<catalog::Table> row = home_.tables().find(table.database, table.name);
  return row && row->id == table.id && (record == nullptr || is_row_of(*row, *record));
}

void TableIds::confirm(const catalog::Table& table, const Record& record) {
  home_.transact([&] { store(table, record); });
}

void TableIds::add_database(const std::string& name) {
  if (!home_.databases().find(name)) home_.databases().add({name});
}

void TableIds::make_room(const catalog::Table& table) {
  std::optional<catalog::Table> row = home_.tables().find(table.database, table.name);
  if (!row || row->id == table.id) return;
  if (home_.masks().list(row->id).empty()) return home_.tables().remove(row->id);
  // Its table may only have been renamed, and must then not turn up without its masks.
  row->name = fmt::format("{} #{}", row->name, row->id);
  row->location.clear();
  home_.tables().put(*row);
}

std::int64_t TableIds::store(const catalog::Table& table, const Record& record) {
  add_database(table.database);
  make_room(table);
  return home_.tables().put({.id = table.id,
                             .database = table.database,
                             .name = table.name,
                             .kind = table.kind,
                             .columns = table.columns,
                             .properties = identity_of(record),
                             .query = table.query,
                             .query_database = table.query_database,
                             .query_columns = table.query_columns,
                             .definer = table.definer,
                             .checked_tables = table.checked_tables,
                             .location = table.location});
}

}  // namespace dipper::metastore

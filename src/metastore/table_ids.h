#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/home.h"
#include "metastore/client.h"

namespace dipper::metastore {

/// Keeps a table id row in the home folder for each metastore table seen so far. Grants, masks and indexes refer to
/// that id. A row identifies its table by creation time, and by Hive 4's own id. Changes must run inside a transaction
/// of the home's catalog. Thread-safe.
class TableIds {
 public:
  explicit TableIds(catalog::Home& home) : home_(home) {}

  /// The table's definition with its id. Empty unless the table id row is up to date.
  std::optional<catalog::Table> recognise(const Record& record);
  /// Each table's definition with its id. Creates, renames or updates the table id rows as needed.
  std::vector<catalog::Table> adopt(const Records& records, Client& client);

  /// Adds a row for a table that the metastore does not have yet, and returns the id.
  std::int64_t reserve(const catalog::Table& table);
  /// Whether the table still has its row, and `record`, if given, describes the same table.
  bool stands_for(const catalog::Table& table, const Record* record = nullptr);
  /// Updates the table's row to identify `record`.
  void confirm(const catalog::Table& table, const Record& record);
  /// Adds the database's row if missing. Pipes and functions need that row too.
  void add_database(const std::string& name);

 private:
  /// Finds the row that the table had under an earlier name. `rows` is keyed by identity.
  std::optional<catalog::Table> former_row(const Record& record, const std::multimap<Properties, catalog::Table>& rows,
                                           Client& client);
  /// Removes or renames another table's row that still holds this table's name.
  void make_room(const catalog::Table& table);
  std::int64_t store(const catalog::Table& table, const Record& record);

  catalog::Home& home_;
};

}  // namespace dipper::metastore

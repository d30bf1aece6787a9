#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/home.h"
#include "metastore/client.h"

namespace dipper::metastore {

/// The home folder's row for each of a metastore's tables that it has seen. That gives the table an id, for its grants,
/// masks and indexes. A row says how to know its table again: by when it was made, and by Hive 4's own id.
/// Changes must be part of a transaction of the home's. Thread-safe.
class TableIds {
 public:
  explicit TableIds(catalog::Home& home) : home_(home) {}

  /// The table's definition with its id, if its row is up to date.
  std::optional<catalog::Table> recognise(const Record& record);
  /// The same for each, with rows made, renamed or brought up to date.
  std::vector<catalog::Table> adopt(const Records& records, Client& client);

  /// For a table that the metastore does not have yet. Returns its id.
  std::int64_t reserve(const catalog::Table& table);
  /// Whether the table still has its row, and the record, if one is given, is of that table.
  bool stands_for(const catalog::Table& table, const Record* record = nullptr);
  /// Notes that the record is now the table's.
  void confirm(const catalog::Table& table, const Record& record);
  /// Pipes and functions need their database's row too.
  void add_database(const std::string& name);

 private:
  /// The row that it had under an earlier name, among rows by their identities.
  std::optional<catalog::Table> former_row(const Record& record, const std::multimap<Properties, catalog::Table>& rows,
                                           Client& client);
  /// Frees a name that another table has taken.
  void make_room(const catalog::Table& table);
  std::int64_t store(const catalog::Table& table, const Record& record);

  catalog::Home& home_;
};

}  // namespace dipper::metastore

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "hiveql/statement.h"

namespace dipper::session {

struct StatementState;

/// What a metastore client asks to happen to the files of a dropped table or partition.
enum class Files : std::uint8_t { Kept, Trashed, Purged };

/// The part of MetastoreHandler for partitions. Each table must come from `MetastoreHandler::table`. The values in a
/// partition's name need not be in normal form.
class PartitionHandler {
 public:
  /// The keys' values, in the order of the keys.
  using Values = std::vector<std::string>;

  explicit PartitionHandler(StatementState& state) : state_(state) {}

  [[nodiscard]] std::vector<catalog::Partition> list(const catalog::Table& table, const catalog::KeyTest& test) const;
  /// Returns the wanted partitions that exist.
  [[nodiscard]] std::vector<catalog::Partition> find_all(const catalog::Table& table,
                                                         const std::vector<Values>& wanted) const;
  /// Throws UnknownName.
  [[nodiscard]] catalog::Partition find(const catalog::Table& table, const Values& values) const;
  /// Returns the partitions that did not exist before.
  [[nodiscard]] std::vector<catalog::Partition> add(const catalog::Table& table,
                                                    const std::vector<catalog::Partition>& added,
                                                    bool if_not_exists) const;
  void alter(const catalog::Table& table, const std::vector<catalog::Partition>& wanted) const;
  void rename(const catalog::Table& table, const Values& from, const Values& to) const;
  void drop(const catalog::Table& table, const Values& values, Files files) const;

 private:
  /// The partition's name in normal form.
  [[nodiscard]] std::string name_of(const catalog::Table& table, const Values& values) const;

  StatementState& state_;
};

/// Serves definitions to another engine, which reads and writes the files itself. Each call needs the rights of the
/// equivalent statement. Results hold no secrets, and every location is a full path. Calls throw Error.
class MetastoreHandler {
 public:
  explicit MetastoreHandler(StatementState& state) : state_(state) {}

  std::vector<std::string> database_names(const std::string& pattern);
  catalog::Database database(const std::string& name);
  void create_database(const catalog::Database& database);
  /// The database keeps its location.
  void alter_database(const std::string& name, const catalog::Database& wanted);
  void drop_database(const std::string& name, bool cascade, Files files);

  /// The tables that the user may see. Only each table's name, kind, `external` flag and `table_type` are set.
  std::vector<catalog::Table> table_names(const std::string& database, const std::string& pattern);
  catalog::Table table(const hiveql::TableName& name);
  /// Leaves out the tables that are missing, or that the user may not read.
  std::vector<catalog::Table> tables(const std::string& database, const std::vector<std::string>& names);
  void create_table(catalog::Table table);
  /// The table keeps its secrets, unless `wanted` gives new values. `expected_metadata` is the metadata file that the
  /// client takes for an Iceberg table's current one, or empty.
  void alter_table(const hiveql::TableName& name, const catalog::Table& wanted, const std::string& expected_metadata);
  void drop_table(const hiveql::TableName& name, Files files);
  /// A function that tries to take the turn to commit to a table, and says whether it has the turn. The turn ends when
  /// the function is destroyed. The function may outlive the handler.
  std::function<bool()> commit_turn(const hiveql::TableName& name);

  PartitionHandler partitions() { return PartitionHandler(state_); }

 private:
  void store_details(const hiveql::TableName& name, const catalog::Table& wanted);
  StatementState& state_;
};

}  // namespace dipper::session

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "hiveql/statement.h"

namespace dipper::session {

struct StatementState;

/// What a metastore's client does with the files of a table or a partition that it drops.
enum class Files : std::uint8_t { Kept, Trashed, Purged };

/// The part of MetastoreHandler for partitions. Each table must be one that `MetastoreHandler::table` gave. A
/// partition's name may spell its values in any way.
class PartitionHandler {
 public:
  /// The keys' values, in the order of the keys.
  using Values = std::vector<std::string>;

  explicit PartitionHandler(StatementState& state) : state_(state) {}

  std::vector<catalog::Partition> list(const catalog::Table& table, const catalog::KeyTest& test);
  /// Those that exist.
  std::vector<catalog::Partition> find_all(const catalog::Table& table, const std::vector<Values>& wanted);
  /// Throws UnknownName.
  catalog::Partition find(const catalog::Table& table, const Values& values);
  /// Returns those that are new.
  std::vector<catalog::Partition> add(const catalog::Table& table, const std::vector<catalog::Partition>& added,
                                      bool if_not_exists);
  void alter(const catalog::Table& table, const std::vector<catalog::Partition>& wanted);
  void rename(const catalog::Table& table, const Values& from, const Values& to);
  void drop(const catalog::Table& table, const Values& values, Files files);

 private:
  /// In its normal form.
  std::string name_of(const catalog::Table& table, const Values& values);

  StatementState& state_;
};

/// The definitions, for another engine that reads and writes the files itself. Each call needs the rights of the
/// statement that it stands for. It gives no secret, and every location in full. Calls throw Error.
class MetastoreHandler {
 public:
  explicit MetastoreHandler(StatementState& state) : state_(state) {}

  std::vector<std::string> database_names(const std::string& pattern);
  catalog::Database database(const std::string& name);
  void create_database(const catalog::Database& database);
  /// It keeps its location.
  void alter_database(const std::string& name, const catalog::Database& wanted);
  void drop_database(const std::string& name, bool cascade, Files files);

  /// Those that the user may see, with only their names, kinds and whether they are external.
  std::vector<catalog::Table> table_names(const std::string& database, const std::string& pattern);
  catalog::Table table(const hiveql::TableName& name);
  /// Leaves out those that are missing, or that the user may not read.
  std::vector<catalog::Table> tables(const std::string& database, const std::vector<std::string>& names);
  void create_table(catalog::Table table);
  /// It keeps its secrets, unless they are given anew.
  void alter_table(const hiveql::TableName& name, const catalog::Table& wanted);
  void drop_table(const hiveql::TableName& name, Files files);

  PartitionHandler partitions() { return PartitionHandler(state_); }

 private:
  void store_details(const hiveql::TableName& name, const catalog::Table& wanted);
  StatementState& state_;
};

}  // namespace dipper::session

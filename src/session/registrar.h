#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "hiveql/statement.h"

namespace dipper::session {

class State;

/// The definitions, for another engine that reads and writes the files itself. Each call needs the rights of the
/// statement that it stands for. It gives no secret, and every location in full. Calls throw Error.
class Registrar {
 public:
  /// The keys' values, in their order.
  using Values = std::vector<std::string>;
  enum class Files : std::uint8_t { Kept, Trashed, Purged };

  explicit Registrar(State& state) : state_(state) {}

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

  // These take a table that `table` gave, and partitions whose names may spell their values in any way.
  std::vector<catalog::Partition> partitions(const catalog::Table& table, const catalog::KeyTest& test);
  /// Those that exist.
  std::vector<catalog::Partition> find_partitions(const catalog::Table& table, const std::vector<Values>& wanted);
  /// Throws UnknownName.
  catalog::Partition partition(const catalog::Table& table, const Values& values);
  /// Returns those that are new.
  std::vector<catalog::Partition> add_partitions(const catalog::Table& table,
                                                 const std::vector<catalog::Partition>& added, bool if_not_exists);
  void alter_partitions(const catalog::Table& table, const std::vector<catalog::Partition>& wanted);
  void rename_partition(const catalog::Table& table, const Values& from, const Values& to);
  void drop_partition(const catalog::Table& table, const Values& values, Files files);

 private:
  void store_details(const hiveql::TableName& name, const catalog::Table& wanted);
  /// In its normal form.
  std::string name_of(const catalog::Table& table, const Values& values);

  State& state_;
};

}  // namespace dipper::session

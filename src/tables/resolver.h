#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "hiveql/statement.h"

namespace dipper::tables {

struct CatalogScope;

/// A database's name, and the name of a table, pipe or function in that database.
using QualifiedName = std::pair<std::string, std::string>;

/// Splits `database.name`. A name without a dot is in the database `otherwise`.
QualifiedName split_name(const std::string& name, const std::string& otherwise);

/// Finds the definition that a name stands for in one statement. A temporary table hides a stored table of its name.
/// The `require` methods throw UnknownName or UnknownTable.
class Resolver {
 public:
  explicit Resolver(const CatalogScope& scope) : scope_(scope) {}

  [[nodiscard]] QualifiedName key_of(const hiveql::TableName& name) const;
  void require_database(const std::string& name);
  std::optional<catalog::Table> find_table(const hiveql::TableName& name);
  catalog::Table require_table(const hiveql::TableName& name);
  /// For a statement that only reads, which may also name a topic without DDL, or the audit trail.
  catalog::Table require_readable(const hiveql::TableName& name, bool is_for_definer = false);

  /// Finds a table and pins the name: a later look-up that finds a different table under that name throws Conflict. A
  /// statement therefore acts on the table for which its rights were checked.
  std::optional<catalog::Table> pin(const hiveql::TableName& name);
  void forget_pins() { pins_.clear(); }
  /// Stores a table, and makes the user the owner of a new table. Returns the table's id.
  std::int64_t put_table(const catalog::Table& table);

  /// The next three methods list only what the user may see, sorted by name.
  std::vector<std::string> database_names();
  std::vector<catalog::Table> tables_in(const std::string& name);
  std::vector<std::string> table_names(const std::string& in_database);

  std::optional<catalog::Function> find_function(const std::string& name, const std::string& in_database);
  /// The names of users' functions.
  std::vector<std::string> function_names();

 private:
  [[nodiscard]] Error no_such_table(const hiveql::TableName& name);
  /// Null if the session has no temporary table.
  catalog::TableStore* temporary_tables();

  const CatalogScope& scope_;
  /// Whether each pinned table is temporary, and its id. The id is 0 for a name that had no table.
  std::map<QualifiedName, std::pair<bool, std::int64_t>> pins_;
};

}  // namespace dipper::tables

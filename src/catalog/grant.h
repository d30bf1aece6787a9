#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dipper::catalog {

/// A privilege on something, its ownership, or a membership of a role.
struct Grant {
  /// From one of the functions below.
  std::string object;
  /// Such as `USER ann`, `GROUP staff` or `ROLE audit`.
  std::string principal;
  /// SELECT, INSERT, UPDATE, DELETE, CREATE, OWNER or MEMBER.
  std::string privilege;
  /// Empty for all of the object.
  std::string column;

  /// Whether its holder may pass it on.
  bool is_grantable = false;
  std::string grantor;
  /// In milliseconds since 1970.
  std::int64_t time = 0;
};

/// By its id, so that grants follow a rename and never pass to a later table.
inline std::string table_object(std::int64_t id) { return "table " + std::to_string(id); }
inline std::string database_object(const std::string& name) { return "database " + name; }
inline std::string topic_object(const std::string& name) { return "topic " + name; }
inline std::string role_object(const std::string& name) { return "role " + name; }

/// A column's mask, or a table's row filter.
struct Mask {
  std::int64_t table_id = 0;
  /// Empty for the row filter.
  std::string column;
  std::string expression;
  /// The database of the expression's unqualified names.
  std::string database;
  /// With whose rights its subqueries read, or empty for the home folder's owner.
  std::string author;
  /// The principals that it spares.
  std::vector<std::string> except;
  /// The author's, as SET ROLE gave it. Empty for all of them.
  std::string role;
};

}  // namespace dipper::catalog

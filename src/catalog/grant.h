#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/store.h"

namespace dipper::catalog {

/// A privilege on an object, the ownership of an object, or a membership of a role.
struct Grant {
  /// The result of one of the `*_object` functions below.
  std::string object;
  /// Such as `USER ann`, `GROUP staff` or `ROLE audit`.
  std::string principal;
  /// SELECT, INSERT, UPDATE, DELETE, CREATE, OWNER or MEMBER.
  std::string privilege;
  /// Empty if the grant covers the whole object.
  std::string column;

  /// Whether the holder may grant the privilege to others.
  bool is_grantable = false;
  std::string grantor;
  /// In milliseconds since 1970.
  std::int64_t time = 0;
  /// The column's field id, if the table is an Iceberg table. Otherwise 0.
  std::int32_t field_id = 0;
};

/// Names a table by its id, so that grants follow a rename and never pass to a later table of the same name.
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
  /// The user whose rights the expression's subqueries have, or empty for the home folder's owner.
  std::string author;
  /// The principals that are exempt from the mask.
  std::vector<std::string> except;
  /// The author's role, as SET ROLE gave it. Empty for all the author's roles.
  std::string role;
  /// For an Iceberg table, the field ids of the columns, under the names that they had when the mask was set.
  std::map<std::string, std::int32_t> field_ids;
};

/// Grants, and the roles that they can name.
class GrantStore : public Store {
 public:
  using Store::Store;

  std::vector<Grant> list();
  std::vector<Grant> on(const std::string& object);
  /// A principal's grants on the objects whose names begin with `prefix`.
  std::vector<Grant> to(const std::string& principal, const std::string& prefix);
  void put(const Grant& grant);
  void remove(const Grant& grant);

  /// Sorted. `admin` and `public` are always among the roles.
  std::vector<std::string> roles();
  void add_role(const std::string& name);
  /// Also removes the role's memberships and the grants to the role.
  void remove_role(const std::string& name);
};

class MaskStore : public Store {
 public:
  using Store::Store;

  /// The masks and row filters of one table or of all tables.
  std::vector<Mask> list(std::optional<std::int64_t> table_id);
  void put(const Mask& mask);
  void remove(std::int64_t table_id, const std::string& column);
};

}  // namespace dipper::catalog

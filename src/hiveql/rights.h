#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hiveql/query.h"

/// The statements about who may see what. A principal is a text such as `USER ann`, `GROUP staff` or `ROLE audit`.
namespace dipper::hiveql {

/// CREATE ROLE or DROP ROLE.
struct DefineRole {
  std::string name;
  bool drops = false;
};

/// GRANT or REVOKE of roles.
struct GrantRoles {
  bool revokes = false;
  /// WITH ADMIN OPTION, or ADMIN OPTION FOR.
  bool with_option = false;
  std::vector<std::string> roles;
  std::vector<std::string> principals;
};

/// GRANT or REVOKE of privileges.
struct GrantPrivileges {
  struct Privilege {
    /// In capitals. It may be ALL.
    std::string name;
    std::vector<std::string> columns;
  };

  bool revokes = false;
  bool with_option = false;
  std::vector<Privilege> privileges;
  /// A database has an empty name.
  TableName object;
  std::vector<std::string> principals;
};

/// Of a table, or of a database as above.
struct SetOwner {
  TableName object;
  std::string principal;
};

struct SetRole {
  /// Or `all`, or `none`.
  std::string name;
};

struct ShowRoles {
  enum class Which : std::uint8_t { All, Current, OfPrincipal, Members };
  Which which = Which::All;
  /// The principal, or the role.
  std::string name;
};

struct ShowGrants {
  /// Empty for all that the user may see.
  std::string principal;
  std::optional<TableName> object;
};

/// Sets or drops a column's mask, or the row filter.
struct SetMask {
  TableName table;
  /// Empty for the row filter.
  std::string column;
  /// Empty for DROP.
  Box<Expr> expression;
  std::vector<std::string> except;
};

}  // namespace dipper::hiveql

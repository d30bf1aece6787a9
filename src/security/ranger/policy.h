#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// Apache Ranger's policies for Hive.
namespace dipper::security::ranger {

/// What a policy says of a database, a table or a column.
struct Level {
  /// In lower case, except for `{USER}`. Empty matches any name.
  std::vector<std::string> values;
  bool is_excludes = false;
  bool has_wildcards = true;
};

struct Resource {
  /// The levels in order, starting with the database.
  std::vector<Level> levels;
  /// Whether the second level names functions.
  bool is_of_functions = false;
};

struct Item {
  std::set<std::string> users;
  std::set<std::string> groups;
  std::set<std::string> roles;
  std::set<std::string, std::less<>> accesses;

  std::string mask_type;
  /// The expression of a custom mask or a row filter.
  std::optional<std::string> expression;
};

struct Policy {
  enum class Kind : std::uint8_t { Access, Mask, Filter };
  /// In milliseconds since 1970. Both ends are inclusive.
  struct Period {
    std::int64_t start = INT64_MIN;
    std::int64_t end = INT64_MAX;
  };

  std::int64_t id = -1;
  std::int64_t version = 0;
  std::string name;
  Kind kind = Kind::Access;
  int priority = 0;
  bool is_audited = true;
  bool denies_all_else = false;
  /// The policy applies if any resource matches.
  std::vector<Resource> resources;
  /// Empty if the policy is always in force.
  std::vector<Period> periods;
  /// A mask or row filter policy keeps its items in `allows`.
  std::vector<Item> allows, allow_exceptions, denies, deny_exceptions;
  /// Why the policy cannot be evaluated, or empty. A policy with an obstacle denies its resources to everyone.
  std::string obstacle;
};

struct Role {
  std::string name;
  Item members;
};

/// One download or export.
struct Document {
  /// -1 if the document has no version.
  std::int64_t version = -1;
  std::vector<Policy> policies;
  std::optional<std::vector<Role>> roles;
};

inline constexpr std::array<std::string_view, 12> kAccesses{"select", "update",    "create",       "drop",
                                                            "alter",  "index",     "lock",         "read",
                                                            "write",  "repladmin", "serviceadmin", "refresh"};

/// Both readers throw InvalidArgument. `service` may be empty if the text holds only one service.
Document read_policies(std::string_view json, const std::string& service);
Document read_roles(std::string_view json);

/// A mask's expression in HiveQL. Empty if the item masks nothing.
std::string mask_expression(const Item& item, const std::string& quoted_column, const std::string& type);

}  // namespace dipper::security::ranger

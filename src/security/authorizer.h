#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "security/ranger/engine.h"
#include "security/rights.h"

namespace dipper::security {

Rule rule_of(const catalog::Mask& mask);

/// The roles that the principals are in, directly or indirectly, as principals. Includes `admin` only if `with_admin`.
std::set<std::string> roles_reached(catalog::Catalog& catalog, const std::set<std::string>& principals,
                                    bool with_admin);

/// Decides what one user may do, by the catalog's grants or by Ranger's policies. The user's roles are fixed at
/// construction. The catalog must outlive the authorizer. Calls throw Storage.
class Authorizer {
 public:
  struct Person {
    std::string name;
    std::set<std::string> groups;
    /// Whether the server's settings put the user in the role `admin`.
    bool is_listed_admin = false;
    /// The role, as SET ROLE gave it. Empty means every role, including `admin`.
    std::string role;
    /// Whether the user may do anything that does not undo a mask or a row filter.
    bool skips_grants = false;
  };
  /// A column's name, the name quoted for HiveQL, and the column's type.
  struct Column {
    std::string name;
    std::string quoted;
    std::string type;
    /// 0 unless the table is an Iceberg table.
    std::int32_t field_id = 0;
  };

  /// If `ranger` is null, the catalog's grants decide.
  Authorizer(catalog::Catalog& catalog, std::shared_ptr<const ranger::Engine> ranger, const Person& person);

  /// The user, the groups, and the roles that are in force.
  [[nodiscard]] const std::set<std::string>& principals() const { return principals_; }
  /// When grants are not checked, every user whom no mask binds counts as an administrator.
  [[nodiscard]] bool is_admin() const { return skips_grants_ ? binding_.empty() : principals_.contains("ROLE admin"); }
  /// When grants are not checked: the ids of the tables on which another user's mask or row filter covers this user.
  /// Empty for a member of `admin`.
  [[nodiscard]] const std::set<std::int64_t>& binding_tables() const { return binding_; }
  [[nodiscard]] bool is_covered_by(const catalog::Mask& mask) const;
  [[nodiscard]] bool is_in(const std::string& role) const { return all_roles_.contains("ROLE " + role); }

  [[nodiscard]] Decision decide(Right right, const Object& object) const;
  /// Decides whether each column may be read. With `by_name`, only a rule that names the column counts.
  [[nodiscard]] std::vector<Decision> decide_columns(const Object& table, std::span<const Column> columns,
                                                     bool by_name = false) const;
  [[nodiscard]] std::vector<Rule> rules(const Object& table, std::span<const Column> columns) const;
  /// The user's grants on the object, and on its database.
  [[nodiscard]] std::vector<catalog::Grant> held(const Object& object) const;

 private:
  [[nodiscard]] bool is_granted(Right right, const Object& object) const;
  [[nodiscard]] bool holds_any_in(const Object& database) const;
  [[nodiscard]] ranger::Request request_for(const Object& object) const;

  catalog::Catalog& catalog_;
  std::shared_ptr<const ranger::Engine> ranger_;
  std::set<std::string> principals_;
  std::set<std::string> all_roles_;
  bool skips_grants_;
  std::set<std::int64_t> binding_;
  /// The template for Ranger requests, without a path.
  ranger::Request request_;
};

}  // namespace dipper::security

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

/// The roles that a principal is in, directly or through others, as principals. It reaches `admin` only if asked to.
std::set<std::string> roles_reached(catalog::Catalog& catalog, const std::set<std::string>& principals,
                                    bool with_admin);

/// What one user may do, by the catalog's grants or by Ranger's policies, with the roles of one moment. The catalog
/// must outlive it. Calls throw Storage.
class Authorizer {
 public:
  struct Person {
    std::string name;
    std::set<std::string> groups;
    /// Whether the server's settings put the user in the role `admin`.
    bool is_listed_admin = false;
    /// As SET ROLE gave it. Empty takes every role, `admin` too.
    std::string role;
    /// Whether the user may do anything that does not undo a mask or a row filter.
    bool skips_grants = false;
  };
  /// A column's name, how HiveQL quotes that, and its type.
  struct Column {
    std::string name;
    std::string quoted;
    std::string type;
  };

  /// Without Ranger's engine, grants decide.
  Authorizer(catalog::Catalog& catalog, std::shared_ptr<const ranger::Engine> ranger, const Person& person);

  /// The user, the groups, and the roles that are in force.
  [[nodiscard]] const std::set<std::string>& principals() const { return principals_; }
  /// Without grants, that is everyone whom no mask binds.
  [[nodiscard]] bool is_admin() const { return skips_grants_ ? binding_.empty() : principals_.contains("ROLE admin"); }
  /// Without grants, the ids of the tables on which someone else's mask or row filter covers the user. None binds a
  /// member of `admin`.
  [[nodiscard]] const std::set<std::int64_t>& binding_tables() const { return binding_; }
  [[nodiscard]] bool is_covered_by(const catalog::Mask& mask) const;
  [[nodiscard]] bool is_in(const std::string& role) const { return all_roles_.contains("ROLE " + role); }

  [[nodiscard]] Decision decide(Right right, const Object& object) const;
  /// Whether each may be read. With `by_name`, only a rule that names the column counts.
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
  /// Without a path.
  ranger::Request request_;
};

}  // namespace dipper::security

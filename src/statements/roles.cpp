// Roles, and who is in them.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "statements/statements.h"
#include "tables/policy/grants.h"
#include "tables/trash.h"

namespace dipper::statements {
namespace {

using catalog::Grant;

constexpr std::string_view kRolePrefix = "ROLE ";

bool has_admin_option(const CatalogScope& scope, const std::string& role) {
  return scope.access.is_admin() ||
         std::ranges::any_of(scope.catalog.grants().on(catalog::role_object(role)), [&](const Grant& grant) {
           return grant.is_grantable && scope.access.authorizer()->principals().contains(grant.principal);
         });
}

void check_membership(const CatalogScope& scope, const std::string& role, const std::string& member) {
  const std::string whole = std::string(kRolePrefix) + role;
  if (role == "public") throw Error(ErrorCode::InvalidArgument, "everyone is in the role `public`");
  if (member == whole || security::roles_reached(scope.catalog, {whole}, /*with_admin=*/true).contains(member)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the role `{}` would be a member of itself", role));
  }
}

std::vector<Grant> members_of(const CatalogScope& scope, const std::string& role) {
  const std::string object = catalog::role_object(role);
  std::vector<Grant> members = scope.catalog.grants().on(object);
  if (role != "admin" || scope.context.instance.access_control() == nullptr) return members;
  for (const std::string& user : scope.context.instance.access_control()->listed_admins()) {
    if (std::ranges::count(members, "USER " + user, &Grant::principal) > 0) continue;
    members.push_back({.object = object, .principal = "USER " + user, .is_grantable = true, .grantor = "admin"});
  }
  return members;
}

Result roles_of(const CatalogScope& scope, const std::string& principal) {
  require_own(scope, principal);
  std::vector<std::vector<Value>> rows;
  for (const std::string& role : scope.catalog.grants().roles()) {
    std::vector<Grant> members = members_of(scope, role);
    if (role == "public" && principal.starts_with("USER ")) members.push_back({.principal = principal});
    for (const Grant& grant : members) {
      if (grant.principal != principal) continue;
      rows.push_back({Value::of_text(role), Value::of_integer(grant.is_grantable ? 1 : 0),
                      Value::of_integer(grant.time), Value::of_text(grant.grantor)});
    }
  }
  return execution::values_result({{"role", Kind::String},
                                   {"grant_option", Kind::Boolean},
                                   {"grant_time", Kind::BigInt},
                                   {"grantor", Kind::String}},
                                  std::move(rows));
}

Result principals_in(const CatalogScope& scope, const std::string& role) {
  require_role(scope, role);
  if (!has_admin_option(scope, role)) scope.access.require_admin("roles");
  std::vector<std::vector<Value>> rows;
  for (const Grant& grant : members_of(scope, role)) {
    const auto [kind, name] = tables::split_principal(grant.principal);
    rows.push_back({Value::of_text(name), Value::of_text(kind), Value::of_integer(grant.is_grantable ? 1 : 0),
                    Value::of_text(grant.grantor), Value::of_text("USER"), Value::of_integer(grant.time)});
  }
  return execution::values_result({{"principal_name", Kind::String},
                                   {"principal_type", Kind::String},
                                   {"grant_option", Kind::Boolean},
                                   {"grantor", Kind::String},
                                   {"grantor_type", Kind::String},
                                   {"grant_time", Kind::BigInt}},
                                  std::move(rows));
}

}  // namespace

Result run(const CatalogScope& scope, const hiveql::DefineRole& define) {
  const std::string& name = define.name;
  if (std::ranges::count(split("admin all default none public", ' '), name) > 0) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the name `{}` is reserved among roles", name));
  }
  scope.stores.transact([&] {
    if (!define.drops) {
      if (std::ranges::count(scope.catalog.grants().roles(), name) == 0) return scope.catalog.grants().add_role(name);
      throw Error(ErrorCode::AlreadyExists, fmt::format("the role `{}` already exists", name));
    }
    require_role(scope, name);
    scope.catalog.grants().remove_role(name);
    // A later role of its name must not be spared.
    for (catalog::Mask& mask : scope.catalog.masks().list(std::nullopt)) {
      if (std::erase(mask.except, std::string(kRolePrefix) + name) > 0) scope.catalog.masks().put(mask);
    }
    forget_role_in_trash(scope, name);
  });
  return {};
}

Result run(const CatalogScope& scope, const hiveql::GrantRoles& grant) {
  scope.stores.transact([&] {
    for (const std::string& role : grant.roles) {
      require_role(scope, role);
      if (!has_admin_option(scope, role)) scope.access.require_admin("the role " + role);
      scope.access.note_change(grant.revokes ? "REVOKE" : "GRANT", "the role " + role);
      for (const std::string& member : grant.principals) {
        const Grant membership{catalog::role_object(role), member, "MEMBER", "", grant.with_option};
        if (!grant.revokes) check_membership(scope, role, member);
        grant.revokes ? take_grant(scope, membership, /*from_anyone=*/true) : give_grant(scope, membership);
      }
    }
  });
  return {};
}

Result run(const CatalogScope& scope, const hiveql::SetRole& set) {
  if (set.name != "all" && set.name != "none") {
    if (scope.context.checks_grants() && !scope.access.authorizer()->is_in(set.name)) {
      scope.access.deny("MEMBER", "the role " + set.name);
    }
    require_role(scope, set.name);
  }
  scope.context.session->change([&](execution::SessionConfig& kept) { kept.role = set.name; });
  return {};
}

Result run(const CatalogScope& scope, const hiveql::ShowRoles& show) {
  using Which = hiveql::ShowRoles::Which;
  if (show.which == Which::OfPrincipal) return roles_of(scope, show.name);
  if (show.which == Which::Members) return principals_in(scope, show.name);
  if (show.which == Which::All) scope.access.require_admin("roles");
  std::vector<std::string> roles = scope.catalog.grants().roles();
  std::erase_if(roles, [&](const std::string& role) {
    if (show.which == Which::All) return false;
    if (!scope.access.is_checked()) return role != "admin";
    return !scope.access.authorizer()->principals().contains(std::string(kRolePrefix) + role) ||
           (role == "public" && scope.context.role != "all" && scope.context.role != "public");
  });
  return execution::line_result("role", roles);
}

}  // namespace dipper::statements

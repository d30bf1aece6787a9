// Roles, and who is in them.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "session/statements/grants.h"
#include "session/statements/statements.h"
#include "session/tables/trash.h"

namespace dipper::session {
namespace {

using catalog::Grant;

constexpr std::string_view kRolePrefix = "ROLE ";

bool has_admin_option(State& state, const std::string& role) {
  return state.access.is_admin() ||
         std::ranges::any_of(state.catalog.grants_on(catalog::role_object(role)), [&](const Grant& grant) {
           return grant.is_grantable && state.access.authorizer()->principals().contains(grant.principal);
         });
}

void check_membership(State& state, const std::string& role, const std::string& member) {
  const std::string whole = std::string(kRolePrefix) + role;
  if (role == "public") throw Error(ErrorCode::InvalidArgument, "everyone is in the role `public`");
  if (member == whole || security::roles_reached(state.catalog, {whole}, /*with_admin=*/true).contains(member)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the role `{}` would be a member of itself", role));
  }
}

std::vector<Grant> members_of(State& state, const std::string& role) {
  const std::string object = catalog::role_object(role);
  std::vector<Grant> members = state.catalog.grants_on(object);
  if (role != "admin" || state.service.access_control() == nullptr) return members;
  for (const std::string& user : state.service.access_control()->listed_admins()) {
    if (std::ranges::count(members, "USER " + user, &Grant::principal) > 0) continue;
    members.push_back({.object = object, .principal = "USER " + user, .is_grantable = true, .grantor = "admin"});
  }
  return members;
}

Result roles_of(State& state, const std::string& principal) {
  require_own(state, principal);
  std::vector<std::vector<Value>> rows;
  for (const std::string& role : state.catalog.roles()) {
    std::vector<Grant> members = members_of(state, role);
    if (role == "public" && principal.starts_with("USER ")) members.push_back({.principal = principal});
    for (const Grant& grant : members) {
      if (grant.principal != principal) continue;
      rows.push_back({Value::of_text(role), Value::of_integer(grant.is_grantable ? 1 : 0),
                      Value::of_integer(grant.time), Value::of_text(grant.grantor)});
    }
  }
  return values_result({{"role", Kind::String},
                        {"grant_option", Kind::Boolean},
                        {"grant_time", Kind::BigInt},
                        {"grantor", Kind::String}},
                       std::move(rows));
}

Result principals_in(State& state, const std::string& role) {
  require_role(state, role);
  if (!has_admin_option(state, role)) state.access.require_admin("roles");
  std::vector<std::vector<Value>> rows;
  for (const Grant& grant : members_of(state, role)) {
    const auto [kind, name] = split_principal(grant.principal);
    rows.push_back({Value::of_text(name), Value::of_text(kind), Value::of_integer(grant.is_grantable ? 1 : 0),
                    Value::of_text(grant.grantor), Value::of_text("USER"), Value::of_integer(grant.time)});
  }
  return values_result({{"principal_name", Kind::String},
                        {"principal_type", Kind::String},
                        {"grant_option", Kind::Boolean},
                        {"grantor", Kind::String},
                        {"grantor_type", Kind::String},
                        {"grant_time", Kind::BigInt}},
                       std::move(rows));
}

}  // namespace

Result run(State& state, const hiveql::DefineRole& define) {
  const std::string& name = define.name;
  if (std::ranges::count(split("admin all default none public", ' '), name) > 0) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the name `{}` is reserved among roles", name));
  }
  state.transact([&] {
    if (!define.drops) {
      if (std::ranges::count(state.catalog.roles(), name) == 0) return state.catalog.add_role(name);
      throw Error(ErrorCode::AlreadyExists, fmt::format("the role `{}` already exists", name));
    }
    require_role(state, name);
    state.catalog.remove_role(name);
    // A later role of its name must not be spared.
    for (catalog::Mask& mask : state.catalog.masks(std::nullopt)) {
      if (std::erase(mask.except, std::string(kRolePrefix) + name) > 0) state.catalog.put_mask(mask);
    }
    forget_role_in_trash(state, name);
  });
  return {};
}

Result run(State& state, const hiveql::GrantRoles& grant) {
  state.transact([&] {
    for (const std::string& role : grant.roles) {
      require_role(state, role);
      if (!has_admin_option(state, role)) state.access.require_admin("the role " + role);
      state.access.note_change(grant.revokes ? "REVOKE" : "GRANT", "the role " + role);
      for (const std::string& member : grant.principals) {
        const Grant membership{catalog::role_object(role), member, "MEMBER", "", grant.with_option};
        if (!grant.revokes) check_membership(state, role, member);
        grant.revokes ? take_grant(state, membership, /*from_anyone=*/true) : give_grant(state, membership);
      }
    }
  });
  return {};
}

Result run(State& state, const hiveql::SetRole& set) {
  if (set.name != "all" && set.name != "none") {
    if (state.access.checks_grants() && !state.access.authorizer()->is_in(set.name)) {
      state.access.deny("MEMBER", "the role " + set.name);
    }
    require_role(state, set.name);
  }
  state.workspace->change([&](Preferences& kept) { kept.role = set.name; });
  return {};
}

Result run(State& state, const hiveql::ShowRoles& show) {
  using Which = hiveql::ShowRoles::Which;
  if (show.which == Which::OfPrincipal) return roles_of(state, show.name);
  if (show.which == Which::Members) return principals_in(state, show.name);
  if (show.which == Which::All) state.access.require_admin("roles");
  std::vector<std::string> roles = state.catalog.roles();
  std::erase_if(roles, [&](const std::string& role) {
    if (show.which == Which::All) return false;
    if (!state.access.is_checked()) return role != "admin";
    return !state.access.authorizer()->principals().contains(std::string(kRolePrefix) + role) ||
           (role == "public" && state.role != "all" && state.role != "public");
  });
  return line_result("role", roles);
}

}  // namespace dipper::session

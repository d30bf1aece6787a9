#include "tables/policy/grants.h"

#include <fmt/format.h>

#include <algorithm>

namespace dipper::tables {
namespace {

using catalog::Grant;

std::optional<Grant> stored_grant(const CatalogScope& scope, const Grant& wanted) {
  for (Grant& each : scope.catalog.grants().to(wanted.principal, wanted.object)) {
    if (each.object == wanted.object && each.privilege == wanted.privilege && each.column == wanted.column) return each;
  }
  return std::nullopt;
}

}  // namespace

std::pair<std::string, std::string> split_principal(const std::string& principal) {
  const std::size_t space = principal.find(' ');
  return {principal.substr(0, space), principal.substr(space + 1)};
}

void require_role(const CatalogScope& scope, const std::string& role) {
  if (std::ranges::count(scope.catalog.grants().roles(), role) > 0) return;
  throw Error(ErrorCode::UnknownName, fmt::format("there is no role `{}`", role), Hint{"CREATE ROLE makes one"});
}

void require_principal(const CatalogScope& scope, const std::string& principal) {
  if (const auto [kind, name] = split_principal(principal); kind == "ROLE") require_role(scope, name);
}

void require_own(const CatalogScope& scope, const std::string& principal) {
  if (!scope.access.is_checked() || scope.access.authorizer()->principals().contains(principal)) return;
  scope.access.require_admin("the grants of " + principal);
}

void give_grant(const CatalogScope& scope, Grant grant) {
  require_principal(scope, grant.principal);
  if (const auto stored = stored_grant(scope, grant); stored && (stored->is_grantable || !grant.is_grantable)) return;
  grant.grantor = scope.context.session->user.name;
  grant.time = scope.dialect.now / 1000;
  scope.catalog.grants().put(grant);
}

void take_grant(const CatalogScope& scope, const Grant& grant, bool from_anyone) {
  bool was_held = false;
  for (Grant& stored : scope.catalog.grants().to(grant.principal, grant.object)) {
    // What is taken from a table is taken from its columns too.
    if (stored.object != grant.object || stored.privilege != grant.privilege ||
        (!grant.column.empty() && stored.column != grant.column)) {
      continue;
    }
    if (!from_anyone && stored.grantor != scope.context.identity.user) {
      scope.access.deny("REVOKE", "a grant by " + stored.grantor,
                        "only its grantor, the owner or an administrator may");
    }
    was_held = true;
    stored.is_grantable = false;
    grant.is_grantable ? scope.catalog.grants().put(stored) : scope.catalog.grants().remove(stored);
  }
  if (!was_held) scope.context.notice(fmt::format("{} had no {} to revoke here", grant.principal, grant.privilege));
}

void give_to_maker(const CatalogScope& scope, const std::string& object) {
  if (scope.context.checks_grants()) give_grant(scope, {object, "USER " + scope.context.identity.user, "OWNER"});
}

std::string owner_of(const CatalogScope& scope, const std::string& object) {
  const std::vector<Grant> grants = scope.catalog.grants().on(object);
  const auto found = std::ranges::find(grants, "OWNER", &Grant::privilege);
  return found == grants.end() ? "" : found->principal;
}

}  // namespace dipper::tables

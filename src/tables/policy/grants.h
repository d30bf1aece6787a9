#pragma once

#include <string>
#include <utility>

#include "tables/kind.h"

/// What the statements about grants and roles share. Call them inside a transaction. They throw Error.
namespace dipper::tables {

/// Its kind, and its name.
std::pair<std::string, std::string> split_principal(const std::string& principal);
void require_role(const CatalogScope& scope, const std::string& role);
/// That a role exists.
void require_principal(const CatalogScope& scope, const std::string& principal);
/// That the user is the principal, is in it, or is an administrator.
void require_own(const CatalogScope& scope, const std::string& principal);

/// Adds the grantor and the time. It never takes an option away.
void give_grant(const CatalogScope& scope, catalog::Grant grant);
/// If the grant is grantable, only that option goes. Unless `from_anyone`, the user must have given it.
void take_grant(const CatalogScope& scope, const catalog::Grant& grant, bool from_anyone);
/// Makes the statement's user the owner of what it has just made, if rights are checked.
void give_to_maker(const CatalogScope& scope, const std::string& object);
/// Such as `USER ann`, or empty.
std::string owner_of(const CatalogScope& scope, const std::string& object);

}  // namespace dipper::tables

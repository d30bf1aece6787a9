#pragma once

#include <string>
#include <utility>

#include "tables/kind.h"

/// Helpers for the statements about grants and roles. Call them inside a transaction. They throw Error.
namespace dipper::tables {

/// Splits a principal into its kind and its name.
std::pair<std::string, std::string> split_principal(const std::string& principal);
void require_role(const CatalogScope& scope, const std::string& role);
/// Throws if the principal is a role that does not exist.
void require_principal(const CatalogScope& scope, const std::string& principal);
/// Throws unless the user is the principal, a member of the principal, or an administrator.
void require_own(const CatalogScope& scope, const std::string& principal);

/// Stores the grant with its grantor and time. Never removes an existing grant option.
void give_grant(const CatalogScope& scope, catalog::Grant grant);
/// Revokes a grant, or only its grant option if `is_grantable`. Unless `from_anyone`, the user must be the grantor.
void take_grant(const CatalogScope& scope, const catalog::Grant& grant, bool from_anyone);
/// Makes the statement's user the owner of a newly created object, if grants are checked.
void give_to_maker(const CatalogScope& scope, const std::string& object);
/// The owning principal, such as `USER ann`, or empty.
std::string owner_of(const CatalogScope& scope, const std::string& object);

}  // namespace dipper::tables

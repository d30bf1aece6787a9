#pragma once

#include <string>
#include <string_view>

#include "tables/kind.h"

/// Where grants are not checked, any user may name a folder or a topic. `refuse_detour` throws Denied if that folder or
/// topic holds data that a mask or a row filter hides from the user.
namespace dipper::tables {

/// `path` must be a full path, as `Stores::locate` gives. `own_table` is the id of a table whose policy is being
/// applied to what is read there, or 0.
void refuse_detour(const CatalogScope& scope, const std::string& path, std::int64_t own_table = 0);
/// Checks a definition that is about to be stored.
void refuse_detour(const CatalogScope& scope, const catalog::Table& table);
/// The part of that check which is about the URLs of the table's schemas.
void refuse_schema_detour(const CatalogScope& scope, const catalog::Table& table);

/// Whether a mask or a row filter that binds the user may read a table of that name, in any database. Whoever could
/// write to such a table would choose what the rule shows.
bool feeds_binding_rule(const CatalogScope& scope, const std::string& name);

/// Ignores letter case, because the name of a topic without DDL is in lower case.
bool is_over_topic(const catalog::Table& table, std::string_view topic);

}  // namespace dipper::tables

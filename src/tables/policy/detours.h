#pragma once

#include <string>
#include <string_view>

#include "tables/kind.h"

/// Where grants are not checked, any user may name a folder or a topic. These throw Denied for one that holds what a
/// mask or a row filter hides from that user.
namespace dipper::tables {

/// The path has been located.
void refuse_detour(const CatalogScope& scope, const std::string& path);
/// For a definition that is about to be stored.
void refuse_detour(const CatalogScope& scope, const catalog::Table& table);

/// Whether a mask or a row filter that binds the user may read a table of that name, in any database. Whoever could
/// write to such a table would choose what the rule shows.
bool feeds_binding_rule(const CatalogScope& scope, const std::string& name);

/// Letter case does not count, since a topic without DDL loses it.
bool is_over_topic(const catalog::Table& table, std::string_view topic);

}  // namespace dipper::tables

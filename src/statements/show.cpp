// Lists what the catalog holds, and shows and changes settings.
#include "statements/metadata.h"
#include "statements/name_pattern.h"
#include "statements/statements.h"

namespace dipper::statements {
namespace {

using Lines = std::vector<std::string>;

Lines names_of(const ReadScope& scope, const hiveql::ShowNames& show) {
  using Of = hiveql::ShowNames::Of;
  Metadata metadata(scope);
  if (show.of == Of::Databases) return metadata.databases();
  if (show.of == Of::Functions) return metadata.functions();
  const std::string& database = show.database.empty() ? scope.context.database : show.database;
  if (database != tables::Topics::kDatabase || !scope.topics.are_reachable()) scope.names.require_database(database);
  Lines names;
  for (const Metadata::Table& table : metadata.tables(database)) {
    if (show.of == Of::Tables || table.is_view) names.push_back(table.name);
  }
  return names;
}

}  // namespace

void keep_matching(Lines& names, const std::optional<std::string>& pattern) {
  if (pattern) std::erase_if(names, [&](const std::string& name) { return !matches(name, *pattern); });
}

Result run(const ReadScope& scope, const hiveql::ShowNames& show) {
  if (show.of == hiveql::ShowNames::Of::Topics) return show_topics(scope, show.pattern);
  Lines names = names_of(scope, show);
  keep_matching(names, show.pattern);
  return execution::line_result(show.of == hiveql::ShowNames::Of::Databases ? "database_name" : "tab_name", names);
}

Result run(const CatalogScope& scope, const hiveql::Set& set) {
  if (set.value) {
    scope.context.session->change([&](execution::SessionConfig& kept) { kept.settings.set(set.key, *set.value); });
    return {};
  }
  const auto line = [](const std::string& key, const std::optional<std::string>& value) {
    return value ? key + "=" + printable_value(key, *value) : key + " is undefined";
  };
  if (!set.key.empty()) return execution::line_result("set", {line(set.key, scope.settings.find(set.key))});
  Lines lines;
  for (const auto& [key, value] : scope.settings.all()) lines.push_back(line(key, value));
  return execution::line_result("set", lines);
}

Result run(const CatalogScope& scope, const hiveql::Reset& reset) {
  scope.context.session->change([&](execution::SessionConfig& kept) {
    if (reset.keys.empty()) kept.settings.reset_all();
    for (const std::string& key : reset.keys) kept.settings.reset(key);
  });
  return {};
}

}  // namespace dipper::statements

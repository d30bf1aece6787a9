// Lists what the catalog holds, and shows and changes settings.
#include "session/browser.h"
#include "session/name_pattern.h"
#include "session/statements/statements.h"

namespace dipper::session {
namespace {

using Lines = std::vector<std::string>;

Lines names_of(State& state, const hiveql::ShowNames& show) {
  using Of = hiveql::ShowNames::Of;
  Browser browser(state);
  if (show.of == Of::Databases) return browser.databases();
  if (show.of == Of::Functions) return browser.functions();
  const std::string& database = show.database.empty() ? state.database : show.database;
  if (database != Topics::kDatabase || !state.topics.are_reachable()) state.require_database(database);
  Lines names;
  for (const Browser::Table& table : browser.tables(database)) {
    if (show.of == Of::Tables || table.is_view) names.push_back(table.name);
  }
  return names;
}

}  // namespace

void keep_matching(Lines& names, const std::optional<std::string>& pattern) {
  if (pattern) std::erase_if(names, [&](const std::string& name) { return !matches(name, *pattern); });
}

Result run(State& state, const hiveql::ShowNames& show) {
  if (show.of == hiveql::ShowNames::Of::Topics) return show_topics(state, show.pattern);
  Lines names = names_of(state, show);
  keep_matching(names, show.pattern);
  return line_result(show.of == hiveql::ShowNames::Of::Databases ? "database_name" : "tab_name", names);
}

Result run(State& state, const hiveql::Set& set) {
  if (set.value) {
    state.workspace->change([&](Preferences& kept) { kept.settings.set(set.key, *set.value); });
    return {};
  }
  const auto line = [](const std::string& key, const std::optional<std::string>& value) {
    return value ? key + "=" + printable_value(key, *value) : key + " is undefined";
  };
  if (!set.key.empty()) return line_result("set", {line(set.key, state.settings.find(set.key))});
  Lines lines;
  for (const auto& [key, value] : state.settings.all()) lines.push_back(line(key, value));
  return line_result("set", lines);
}

Result run(State& state, const hiveql::Reset& reset) {
  state.workspace->change([&](Preferences& kept) {
    if (reset.keys.empty()) kept.settings.reset_all();
    for (const std::string& key : reset.keys) kept.settings.reset(key);
  });
  return {};
}

}  // namespace dipper::session

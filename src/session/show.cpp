// Lists what the catalog holds, and shows and changes settings.
#include <fnmatch.h>

#include <algorithm>

#include "common/text.h"
#include "engine/functions/registry.h"
#include "session/statements.h"

namespace dipper::session {
namespace {

using catalog::Table;
using Lines = std::vector<std::string>;

Lines names_of(State& state, const hiveql::ShowNames& show) {
  using Of = hiveql::ShowNames::Of;
  Lines names;
  if (show.of == Of::Databases) {
    names = state.catalog.database_names();
    const auto place = std::ranges::lower_bound(names, Topics::kDatabase);
    if (state.topics.are_reachable() && (place == names.end() || *place != Topics::kDatabase))
      names.emplace(place, Topics::kDatabase);
    return names;
  }
  if (show.of == Of::Functions) {
    names = engine::function_names();
    std::ranges::move(state.function_names(), std::back_inserter(names));
    std::ranges::sort(names);
    return names;
  }
  const std::string& database = show.database.empty() ? state.database : show.database;
  if (database != Topics::kDatabase || !state.topics.are_reachable()) {
    state.require_database(database);
  } else if (show.of == Of::Tables) {
    names = state.topics.names();
  }
  for (const Table& table : state.tables_in(database)) {
    if (show.of == Of::Tables || table.kind == Table::Kind::View) names.push_back(table.name);
  }
  return names;
}

}  // namespace

void keep_matching(Lines& names, const std::optional<std::string>& pattern) {
  if (!pattern) return;
  std::string glob = lower(*pattern);
  for (std::size_t at = 0; at < glob.size(); at += glob[at] == '\\' ? 2 : 1) {
    if (glob[at] == '%' || glob[at] == '_') glob[at] = glob[at] == '%' ? '*' : '?';
  }
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::none_of(split(glob, '|'), [&](std::string_view choice) {
      return fnmatch(std::string(trim(choice)).c_str(), name.c_str(), FNM_CASEFOLD) == 0;
    });
  });
}

Result run(State& state, const hiveql::ShowNames& show) {
  if (show.of == hiveql::ShowNames::Of::Topics) return show_topics(state, show.pattern);
  Lines names = names_of(state, show);
  keep_matching(names, show.pattern);
  return line_result(show.of == hiveql::ShowNames::Of::Databases ? "database_name" : "tab_name", names);
}

Result run(State& state, const hiveql::Set& set) {
  if (set.value) {
    state.settings.set(set.key, *set.value);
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
  if (reset.keys.empty()) state.settings.reset_all();
  for (const std::string& key : reset.keys) state.settings.reset(key);
  return {};
}

}  // namespace dipper::session

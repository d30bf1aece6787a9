#include "session/browser.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"
#include "engine/functions/registry.h"
#include "session/statements.h"

namespace dipper::session {

const User& Browser::user() const { return state_.workspace->user; }

const std::string& Browser::current_database() const { return state_.database; }

const Cancellation& Browser::cancellation() const { return state_.cancellation; }

std::vector<std::string> Browser::databases() {
  std::vector<std::string> names = state_.database_names();
  const auto place = std::ranges::lower_bound(names, Topics::kDatabase);
  if (state_.topics.are_reachable() && state_.topics.may_see("") &&
      (place == names.end() || *place != Topics::kDatabase)) {
    names.emplace(place, Topics::kDatabase);
  }
  return names;
}

std::vector<Browser::Table> Browser::tables(const std::string& database) {
  std::vector<Table> tables;
  if (database == Topics::kDatabase && state_.topics.are_reachable()) {
    for (std::string& topic : state_.topics.names()) tables.push_back({database, std::move(topic), false, true});
  }
  for (const catalog::Table& table : state_.tables_in(database)) {
    const bool shows_query = !table.query.empty() && state_.access.allows(Right::Select, table);
    tables.push_back({database, table.name, table.kind == catalog::Table::Kind::View, false, table.comment,
                      shows_query ? table.query : ""});
  }
  return tables;
}

std::vector<Browser::Column> Browser::columns(const Table& table) try {
  const catalog::Table found = state_.require_readable({table.database, lower(table.name)});
  std::vector<Column> columns;
  std::vector<Field> fields = visible_fields(state_, found);
  state_.access.keep_readable(found, fields);
  for (Field& field : fields) {
    Column& column = columns.emplace_back(std::move(field.name), std::move(field.type));
    for (const auto* declared : {&found.columns, &found.partition_keys}) {
      const auto stored = std::ranges::find(*declared, column.name, &catalog::Column::name);
      if (stored != declared->end()) column.comment = stored->comment;
    }
  }
  return columns;
} catch (const Error& error) {
  state_.cancellation.check();
  state_.notice(fmt::format("the columns of `{}` are left out: {}", table.name, error.what()));
  return {};
}

std::vector<std::string> Browser::functions() {
  std::vector<std::string> names = engine::function_names();
  std::ranges::move(state_.function_names(), std::back_inserter(names));
  std::ranges::sort(names);
  return names;
}

}  // namespace dipper::session

#include "session/browser.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/functions/registry.h"
#include "session/statements/statements.h"
#include "session/tables/file_tables.h"

namespace dipper::session {
namespace {

Browser::Table as_listed(State& state, const catalog::Table& table) {
  const bool shows_query = !table.query.empty() && state.access.allows(Right::Select, table);
  return {.database = table.database,
          .name = table.name,
          .is_view = table.kind == catalog::Table::Kind::View,
          .is_sampled = Access::object_of(table).is_topic,
          .comment = table.comment,
          .query = shows_query ? table.query : "",
          .is_topic = table.kind == catalog::Table::Kind::Topic};
}

}  // namespace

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
    for (std::string& topic : state_.topics.names()) {
      tables.push_back({.database = database, .name = std::move(topic), .is_sampled = true, .is_topic = true});
    }
  }
  for (const catalog::Table& table : state_.tables_in(database)) {
    tables.push_back(as_listed(state_, table));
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

Browser::Details Browser::details(const std::string& database, const std::string& name) {
  const hiveql::TableName named{lower(database), lower(name)};
  authorize(state_, hiveql::DescribeTable{.table = named});
  const catalog::Table table = state_.require_readable(named);
  Details details{as_listed(state_, table)};
  details.columns = columns(details.table);
  details.is_restricted = state_.access.is_restricted(table);
  if (details.is_restricted) return details;
  if (!table.partition_keys.empty()) {
    for (catalog::Partition& each : partitions_of(state_.catalog_of(table), table)) {
      details.partitions.push_back(std::move(each.name));
    }
  }
  if (!details.table.is_topic) return details;
  try {
    const std::shared_ptr<const scan::Table> topic = state_.compile(table);
    details.topic = topic->topic();
    details.logs = state_.scans->snapshot(*topic).logs;
  } catch (const Error& error) {
    state_.cancellation.check();
    state_.notice(fmt::format("the offsets of `{}` are unknown: {}", table.name, error.what()));
  }
  return details;
}

Result Browser::topics() { return show_topics(state_, std::nullopt); }

Result Browser::pipes() { return show_all_pipes(state_); }

Result Browser::indexes() { return show_all_indexes(state_); }

Result Browser::jobs() { return run(state_, hiveql::ShowJobs{}); }

Result Browser::job_log(const std::string& id) { return run(state_, hiveql::ShowJobs{id}); }

}  // namespace dipper::session

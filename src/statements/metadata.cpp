#include "statements/metadata.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"
#include "engine/functions/registry.h"
#include "iceberg/rest/catalog.h"
#include "statements/statements.h"
#include "tables/folder/file_tables.h"
#include "tables/topic/topic.h"

namespace dipper::statements {
namespace {

Metadata::Table as_listed(const CatalogScope& scope, const catalog::Table& table) {
  const bool shows_query = !table.query.empty() && scope.access.allows(Right::Select, table);
  return {.database = table.database,
          .name = table.name,
          .is_view = has(table, Capability::Query),
          .is_sampled = tables::object_of(table).is_topic,
          .comment = table.comment,
          .query = shows_query ? table.query : "",
          .is_topic = has(table, Capability::Offsets)};
}

/// Adds the namespaces of REST catalogs that the user may see. A catalog that fails hides no other database.
void add_namespaces(const CatalogScope& scope, std::vector<std::string>& names) {
  std::set<std::string> all(names.begin(), names.end());
  for (const std::string& catalog : scope.stores.rest_catalogs().names()) {
    try {
      for (const std::string& space : scope.stores.rest_catalogs().find(catalog)->namespaces()) {
        const std::string name = fmt::format("{}.{}", catalog, lower(space));
        if (scope.access.allows(Right::See, security::Object{name})) all.insert(name);
      }
    } catch (const Error& error) {
      scope.context.cancellation.check();
      if (scope.context.notice) scope.context.notice(error.what());
    }
  }
  names.assign(all.begin(), all.end());
}

}  // namespace

const execution::User& Metadata::user() const { return scope_.context.session->user; }

const std::string& Metadata::current_database() const { return scope_.context.database; }

const Cancellation& Metadata::cancellation() const { return scope_.context.cancellation; }

std::vector<std::string> Metadata::databases() {
  std::vector<std::string> names = scope_.names.database_names();
  add_namespaces(scope_, names);
  const auto place = std::ranges::lower_bound(names, tables::Topics::kDatabase);
  if (scope_.topics.are_reachable() && scope_.topics.may_see("") &&
      (place == names.end() || *place != tables::Topics::kDatabase)) {
    names.emplace(place, tables::Topics::kDatabase);
  }
  return names;
}

std::vector<Metadata::Table> Metadata::tables(const std::string& database) {
  std::vector<Table> tables;
  if (database == tables::Topics::kDatabase && scope_.topics.are_reachable()) {
    for (std::string& topic : scope_.topics.names()) {
      tables.push_back({.database = database, .name = std::move(topic), .is_sampled = true, .is_topic = true});
    }
  }
  for (const catalog::Table& table : scope_.names.tables_in(database)) {
    tables.push_back(as_listed(scope_, table));
  }
  return tables;
}

std::vector<Metadata::Column> Metadata::columns(const Table& table) try {
  const catalog::Table found = scope_.names.require_readable({table.database, lower(table.name)});
  std::vector<Column> columns;
  std::vector<Field> fields = visible_fields(scope_, found);
  scope_.policies.keep_readable(found, fields);
  for (Field& field : fields) {
    Column& column = columns.emplace_back(std::move(field.name), std::move(field.type));
    for (const auto* declared : {&found.columns, &found.partition_keys}) {
      const auto stored = std::ranges::find(*declared, column.name, &catalog::Column::name);
      if (stored != declared->end()) column.comment = stored->comment;
    }
  }
  return columns;
} catch (const Error& error) {
  scope_.context.cancellation.check();
  scope_.context.notice(fmt::format("the columns of `{}` are left out: {}", table.name, error.what()));
  return {};
}

std::vector<std::string> Metadata::functions() {
  std::vector<std::string> names = engine::function_names();
  std::ranges::move(scope_.names.function_names(), std::back_inserter(names));
  std::ranges::sort(names);
  return names;
}

Metadata::Details Metadata::details(const std::string& database, const std::string& name) {
  const hiveql::TableName named{lower(database), lower(name)};
  authorize(scope_, hiveql::DescribeTable{.table = named});
  const catalog::Table table = scope_.names.require_readable(named);
  Details details{as_listed(scope_, table)};
  details.columns = columns(details.table);
  details.is_restricted = scope_.policies.is_restricted(table);
  if (details.is_restricted) return details;
  if (!table.partition_keys.empty()) {
    for (catalog::Partition& each : tables::partitions_of(scope_.stores.catalog_of(table), table)) {
      details.partitions.push_back(std::move(each.name));
    }
  }
  if (!details.table.is_topic) return details;
  try {
    const std::shared_ptr<const scan::Table> topic = compile_topic(scope_, table);
    details.topic = topic->topic();
    details.logs = scope_.snapshots.topics().snapshot(*topic).logs;
  } catch (const Error& error) {
    scope_.context.cancellation.check();
    scope_.context.notice(fmt::format("the offsets of `{}` are unknown: {}", table.name, error.what()));
  }
  return details;
}

}  // namespace dipper::statements

#include "tables/policy/detours.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "formats/schema/location.h"
#include "hiveql/lexer.h"
#include "storage/path.h"
#include "tables/iceberg/definition.h"
#include "tables/trash.h"

namespace dipper::tables {
namespace {

using catalog::Table;

bool is_free_to_name(const CatalogScope& scope) {
  return scope.context.identity.user.empty() || scope.context.checks_grants();
}

std::string topic_of(const Table& table) { return text_setting(table.all_properties(), "kafka.topic"); }

/// Whether one lies within the other, in any spelling of their store.
bool overlap(const CatalogScope& scope, const std::string& left, const std::string& right) {
  const std::string left_store(storage::store_of(left));
  const std::string right_store(storage::store_of(right));
  const std::string respelled = right_store + left.substr(left_store.size());
  return (storage::is_within(respelled, right) || storage::is_within(right, respelled)) &&
         storage::is_same_store(left_store, right_store, scope.settings.for_lake());
}

/// An Iceberg table's properties can put its files outside its folder.
std::vector<std::string> further_folders(const CatalogScope& scope, const catalog::TableLocation& place) {
  const std::optional<Table> table = scope.catalog.tables().find(place.database, place.table);
  return table && has(*table, Capability::Snapshots) ? folders_in_properties(table->properties)
                                                     : std::vector<std::string>();
}

[[noreturn]] void deny_detour(const CatalogScope& scope, const std::string& resource, const std::string& database,
                              const std::string& table) {
  scope.access.deny("UNMASKED SELECT", resource,
                    fmt::format("it holds rows of `{}.{}`, which has a mask or a row filter", database, table));
}

/// A dropped table's masks are only in the trash, and a later mask covers a table's earlier rows too.
void refuse_trash(const CatalogScope& scope, const std::string& path) {
  if (!is_in_trash(path) || scope.access.authorizer()->is_in("admin")) return;
  for (const catalog::TrashEntry& entry : scope.catalog.trash().list(INT64_MAX)) {
    const auto holds = [&](const auto& folder) { return storage::is_within(path, folder.location); };
    if (std::ranges::none_of(entry.folders, holds)) continue;
    if (entry.masks.empty() && scope.catalog.masks().list(entry.table.id).empty()) return;
    deny_detour(scope, path, entry.table.database, entry.table.name);
  }
  scope.access.deny("SELECT", path, "name one of the folders that SHOW TRASH lists");
}

std::set<std::string> words_in(std::string_view text) {
  std::set<std::string> words;
  hiveql::Lexer lexer(text);
  for (hiveql::Token token = lexer.next(); token.kind != hiveql::Token::Kind::End; token = lexer.next()) {
    words.insert(std::move(token.text));
  }
  return words;
}

}  // namespace

/// It goes by words, and so may take a column for a table. Translating the rules would take the statement's snapshot
/// before its locks.
bool feeds_binding_rule(const CatalogScope& scope, const std::string& name) {
  const Access::Authorizer authorizer = scope.access.authorizer();
  std::vector<std::string> texts;
  for (const std::int64_t table : authorizer->binding_tables()) {
    for (const catalog::Mask& mask : scope.catalog.masks().list(table)) texts.push_back(mask.expression);
  }
  if (texts.empty()) return false;
  std::multimap<std::string, std::string> definitions;
  for (const catalog::Function& macro : scope.catalog.functions().list()) definitions.emplace(macro.name, macro.body);
  bool has_views = false;
  while (!texts.empty()) {
    const std::set<std::string> words = words_in(texts.back());
    texts.pop_back();
    if (words.contains("select") && words.contains(name)) return true;
    if (words.contains("select") && !std::exchange(has_views, true)) {
      for (const Table& table : catalog::all_tables(scope.catalog)) definitions.emplace(table.name, table.query);
    }
    for (const std::string& word : words) {
      while (auto used = definitions.extract(word)) texts.push_back(std::move(used.mapped()));
    }
  }
  return false;
}

bool is_over_topic(const Table& table, std::string_view topic) {
  return has(table, Capability::Credentials) && equals_ignoring_case(topic_of(table), topic);
}

void refuse_detour(const CatalogScope& scope, const std::string& path, std::int64_t own_table) {
  if (is_free_to_name(scope) || scope.context.instance.access_control() == nullptr) return;
  refuse_trash(scope, path);
  if (scope.access.is_admin()) return;
  const Access::Authorizer authorizer = scope.access.authorizer();
  for (const catalog::TableLocation& place : authorizer->binding_tables().empty()
                                                 ? std::vector<catalog::TableLocation>()
                                                 : scope.catalog.tables().locations("")) {
    if (place.table_id == own_table || !authorizer->binding_tables().contains(place.table_id)) continue;
    std::vector<std::string> folders = place.is_partition ? std::vector<std::string>() : further_folders(scope, place);
    folders.push_back(place.location);
    if (std::ranges::any_of(folders, [&](const std::string& folder) { return overlap(scope, path, folder); })) {
      deny_detour(scope, path, place.database, place.table);
    }
  }
  const std::string home = scope.context.instance.home();
  const bool is_for_tables = storage::is_within(path, storage::child(home, "warehouse")) || is_in_trash(path) ||
                             &scope.stores.lake_at(path) != &scope.stores.lake();
  if (!is_for_tables && (overlap(scope, path, home) || storage::is_within(path, "/proc"))) {
    scope.access.require_admin("the server's own files");
  }
}

void refuse_schema_detour(const CatalogScope& scope, const Table& table) {
  for (const auto& [key, value] : table.all_properties()) {
    const std::string_view url = trim(value);
    if (!key.ends_with(".schema.url") || url.empty() || url == "none") continue;
    // The statement that sets a Kafka table's properties has needed this right already.
    if (!has(table, Capability::Credentials)) scope.access.require_naming(key);
    if (is_free_to_name(scope) || scope.access.is_admin() || formats::is_web_location(url)) continue;
    // An error quotes a schema that does not parse.
    refuse_detour(scope, scope.stores.locate(url));
  }
}

void refuse_detour(const CatalogScope& scope, const Table& table) {
  if (has(table, Capability::Credentials) || has(table, Capability::Folders)) refuse_schema_detour(scope, table);
  if (is_free_to_name(scope)) return;
  if (!table.location.empty()) refuse_detour(scope, table.location);
  if (!has(table, Capability::Credentials) || scope.access.is_admin()) return;
  const Access::Authorizer authorizer = scope.access.authorizer();
  for (const Table& other : catalog::all_tables(scope.catalog)) {
    if (authorizer->binding_tables().contains(other.id) && is_over_topic(other, topic_of(table))) {
      deny_detour(scope, fmt::format("{}/{}", Topics::kDatabase, topic_of(table)), other.database, other.name);
    }
  }
}

}  // namespace dipper::tables

#include "tables/topic/pinned.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "formats/inference/columns.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "settings/topics.h"
#include "tables/topic/inferred.h"
#include "tables/topic/topic.h"

namespace dipper::tables {
namespace {

constexpr int kPinnedFormat = 1;
constexpr const char* kPinnedServers = "kafka.bootstrap.servers";
/// The stored name of each `Origin::Content`.
constexpr auto kContentNames =
    std::to_array<std::string_view>({"other", "dates", "times", "numbers", "nulls", "nothing", "record", "key"});

/// What the sample held at the type's place, and then at the place of each of its parts.
void list_contents(const Type& type, nlohmann::json& contents) {
  contents.push_back(kContentNames.at(static_cast<std::size_t>(content_of(type))));
  for (const Field& part : type.fields) list_contents(part.type, contents);
}

void restore_contents(Type& type, const std::string& table, const nlohmann::json& contents, std::size_t& next) {
  const auto content = static_cast<std::size_t>(
      std::ranges::find(kContentNames, contents.at(next++).get<std::string>()) - kContentNames.begin());
  if (content > 0 && content < kContentNames.size()) {
    type.origin = std::make_shared<Origin>(Origin{table, {}, static_cast<Origin::Content>(content)});
  }
  for (Field& part : type.fields) restore_contents(part.type, table, contents, next);
}

/// A field that the sample had only as NULL may have values by the time that a pipe reads it.
void forget_emptiness(Type& type) {
  if (content_of(type) == Origin::Content::Nothing) {
    type.origin = std::make_shared<Origin>(Origin{type.origin->table, {}, Origin::Content::Nulls});
  }
  for (Field& part : type.fields) forget_emptiness(part.type);
}

}  // namespace

PinnedTopic PinnedTopic::of(const CatalogScope& scope, hiveql::TableName name) {
  const catalog::Table table = scope.names.require_readable(name, /*is_for_definer=*/true);
  const InferredTable& sampled = *scope.topics.inferred(table.name);
  PinnedTopic pinned{std::move(name), table, sampled.columns(), sampled.is_wrapped(), sampled.is_blank()};
  for (Field& field : pinned.inferred.fields) forget_emptiness(field.type);
  if (pinned.is_blank) pinned.table.properties.erase(settings::kRecordFormat.key);
  // A registry's latest schema would otherwise supply the columns afresh on each run.
  if (table.columns.empty()) pinned.set_columns(compile_topic(scope, table)->definition().columns);
  return pinned;
}

PinnedTopic PinnedTopic::parse(const CatalogScope& scope, const std::string& text) try {
  const auto json = nlohmann::json::parse(text);
  if (json.at("format") > kPinnedFormat) {
    throw Error(ErrorCode::Unsupported, "the definition of the pipe's source has a later format",
                Hint{"upgrade Dipper"});
  }
  PinnedTopic pinned{.name = {json.at("database"), json.at("name")}, .is_wrapped = json.at("is_wrapped")};
  catalog::Table& table = pinned.table;
  table.database = Topics::kDatabase;
  table.properties = json.at("properties").get<Properties>();
  table.name = lower(find_property(table.properties, "kafka.topic").value_or(""));
  table.properties[kPinnedServers] = scope.settings.find(kPinnedServers).value_or("");
  for (const char* key : {settings::kRegistryUrl.key, "dipper.key.schema.registry.url"}) {
    if (table.properties.contains(key)) table.properties[key] = scope.settings.get(settings::kTopicsRegistry);
  }
  for (const nlohmann::json& column : json.at("columns")) table.columns.push_back({column.at(0), column.at(1)});
  for (const nlohmann::json& sampled : json.at("sampled")) {
    Field& field =
        pinned.inferred.fields.emplace_back(Field{sampled.at(0), hiveql::parse_type(sampled.at(1).get<std::string>())});
    std::size_t next = 0;
    restore_contents(field.type, table.name, sampled.at(2), next);
  }
  for (const nlohmann::json& column : json.at("unstarred")) pinned.inferred.unstarred.insert(column.get<std::string>());
  return pinned;
} catch (const nlohmann::json::exception&) {
  throw Error(ErrorCode::Storage, "the definition of the pipe's source is damaged",
              Hint{"ALTER PIPE ... AS samples the topic again"});
}

std::string PinnedTopic::print() const {
  Properties properties = table.properties;
  properties.erase(kPinnedServers);
  for (auto& [key, value] : properties) {
    if (key.ends_with(".schema.registry.url")) value.clear();
  }
  nlohmann::json columns = nlohmann::json::array();
  for (const catalog::Column& column : table.columns) {
    columns.push_back(nlohmann::json::array({column.name, column.type}));
  }
  nlohmann::json sampled = nlohmann::json::array();
  for (const Field& field : inferred.fields) {
    nlohmann::json contents = nlohmann::json::array();
    list_contents(field.type, contents);
    sampled.push_back(nlohmann::json::array({field.name, hiveql::print(field.type), contents}));
  }
  return nlohmann::json{{"format", kPinnedFormat}, {"database", name.database},      {"name", name.name},
                        {"columns", columns},      {"properties", properties},       {"is_wrapped", is_wrapped},
                        {"sampled", sampled},      {"unstarred", inferred.unstarred}}
      .dump();
}

catalog::Table PinnedTopic::require_readable(const CatalogScope& scope, bool is_for_definer) const {
  if (!is_for_definer) {
    if (!scope.topics.may_see(table.name)) scope.access.deny("SELECT", table.database + "/" + table.name);
    scope.policies.require_unmasked_topic(table.name);
  }
  // A policy knows a value by only one of its names.
  const auto is_copy = [](const catalog::Column& column) {
    return column.name == engine::kTypedKey || column.name == formats::inference::kPayload;
  };
  if (is_wrapped || std::ranges::any_of(table.columns, is_copy)) {
    catalog::Table whole = table;
    if (std::ranges::none_of(table.columns, is_copy)) {
      whole.columns.push_back({std::string(formats::inference::kPayload), "string"});
    }
    scope.policies.require_unmasked(whole);
  }
  return table;
}

void PinnedTopic::set_columns(const std::vector<Field>& columns) {
  table.columns = stored_columns(definitions_of(columns, {}));
}

}  // namespace dipper::tables

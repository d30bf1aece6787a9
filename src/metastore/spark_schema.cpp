#include "metastore/spark_schema.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"

namespace dipper::metastore {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kSchemaKey = "spark.sql.sources.schema";
constexpr const char* kCountKey = "spark.sql.sources.schema.numParts";
constexpr const char* kPartPrefix = "spark.sql.sources.schema.part.";
/// Where Spark's name for a type is not Hive's.
constexpr auto kSparkNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"byte", "tinyint"},
    {"short", "smallint"},
    {"integer", "int"},
    {"long", "bigint"},
    {"timestamp", "timestamp"},
    {"timestamp_ntz", "timestamp"},
    {"timestamp", "timestamp with local time zone"},
});

/// Discarded if there is none.
Json schema_in(const Properties& parameters) {
  constexpr int kMaxDepth = 300;
  std::string text = find_property(parameters, kSchemaKey).value_or("");
  for (int part = 0; const auto more = find_property(parameters, fmt::format("{}{}", kPartPrefix, part)); ++part) {
    text += *more;
  }
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth < kMaxDepth; };
  return Json::parse(text, is_shallow, /*allow_exceptions=*/false);
}

std::string hive_type(const Json& type);

/// CHAR and VARCHAR stand as `string`, and beside it as they were written.
std::string hive_type_of_field(const Json& field) {
  const Json notes = field.value("metadata", Json::object());
  return notes.value("__CHAR_VARCHAR_TYPE_STRING", hive_type(field.at("type")));
}

std::string hive_type(const Json& type) {
  if (type.is_string()) {
    const std::string name = type;
    const auto* known = std::ranges::find(kSparkNames, name, &decltype(kSparkNames)::value_type::first);
    return known == kSparkNames.end() ? name : std::string(known->second);
  }
  const std::string kind = type.at("type");
  if (kind == "array") return fmt::format("array<{}>", hive_type(type.at("elementType")));
  if (kind == "map") return fmt::format("map<{},{}>", hive_type(type.at("keyType")), hive_type(type.at("valueType")));
  if (kind == "udt") return hive_type(type.at("sqlType"));
  std::vector<std::string> fields;
  for (const Json& field : type.at("fields")) {
    fields.push_back(hiveql::quote_name(field.at("name").get<std::string>()) + ":" + hive_type_of_field(field));
  }
  return fmt::format("struct<{}>", join(fields, ","));
}

Json spark_field(const std::string& name, const Type& type);

Json spark_type(const Type& type) {
  if (type.kind == Kind::Array) {
    return {{"type", "array"}, {"elementType", spark_type(type.element())}, {"containsNull", true}};
  }
  if (type.kind == Kind::Map) {
    return {{"type", "map"},
            {"keyType", spark_type(type.key())},
            {"valueType", spark_type(type.value())},
            {"valueContainsNull", true}};
  }
  if (type.is_nested()) {
    Json fields = Json::array();
    for (const Field& field : type.fields) fields.push_back(spark_field(field.name, field.type));
    return {{"type", "struct"}, {"fields", fields}};
  }
  const auto* known = std::ranges::find(kSparkNames, type.name(), &decltype(kSparkNames)::value_type::second);
  if (known != kSparkNames.end()) return known->first;
  return type.is_text() ? "string" : type.name();
}

Json spark_field(const std::string& name, const Type& type) {
  Json field{{"name", name}, {"type", spark_type(type)}, {"nullable", true}, {"metadata", Json::object()}};
  if (type.kind == Kind::Char || type.kind == Kind::Varchar) {
    field["metadata"]["__CHAR_VARCHAR_TYPE_STRING"] = type.name();
  }
  return field;
}

}  // namespace

std::optional<std::vector<catalog::Column>> spark_columns(const Properties& parameters) try {
  std::vector<catalog::Column> columns;
  const Json schema = schema_in(parameters);
  if (schema.is_discarded()) return std::nullopt;
  for (const Json& field : schema.at("fields")) {
    columns.push_back(
        {field.at("name"), hive_type_of_field(field), field.value("metadata", Json::object()).value("comment", "")});
  }
  return columns;
} catch (const Json::exception&) {
  return std::nullopt;
}

void update_spark_columns(Properties& parameters, const std::vector<catalog::Column>& columns) {
  constexpr std::size_t kPartCharacters = 1000;  // A parameter can have 4,000 bytes.
  const std::optional<std::vector<catalog::Column>> before = spark_columns(parameters);
  if (!before) return;
  Json schema = schema_in(parameters);
  Json fields = Json::array();
  for (const catalog::Column& column : columns) {
    const auto old =
        std::ranges::find(*before, column.name, [](const catalog::Column& each) { return lower(each.name); });
    const Type type = hiveql::parse_type(column.type, hiveql::FieldNames::AsWritten);
    const bool is_same = old != before->end() && hiveql::parse_type(old->type) == hiveql::parse_type(column.type);
    Json field = is_same ? schema["fields"][old - before->begin()]
                         : spark_field(old != before->end() ? old->name : column.name, type);
    if (!column.comment.empty()) field["metadata"]["comment"] = column.comment;
    fields.push_back(std::move(field));
  }
  if (std::exchange(schema["fields"], fields) == fields) return;
  std::erase_if(parameters,
                [](const auto& entry) { return entry.first == kSchemaKey || entry.first.starts_with(kPartPrefix); });
  const std::string text = schema.dump(-1, ' ', false, Json::error_handler_t::replace);
  int count = 0;
  for (std::string_view rest = text; !rest.empty(); ++count) {
    const std::string_view part = utf8::prefix(rest, kPartCharacters);
    parameters[fmt::format("{}{}", kPartPrefix, count)] = part;
    rest.remove_prefix(part.size());
  }
  parameters[kCountKey] = std::to_string(count);
}

}  // namespace dipper::metastore

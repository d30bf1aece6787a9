#include "iceberg/rest/replies.h"

#include <simdjson.h>

namespace dipper::iceberg::rest {

std::optional<Json> parse_reply(const std::string& body) {
  simdjson::dom::parser parser;
  simdjson::dom::object members;
  if (parser.parse(body).get(members) != simdjson::SUCCESS) return std::nullopt;
  Json reply = Json::object();
  for (const auto [key, value] : members) {
    std::string text = simdjson::minify(value);
    reply[std::string(key)] = key == "metadata" ? Json(std::move(text)) : Json::parse(text, nullptr, false);
  }
  return reply;
}

const Json& member_of(const Json& object, const char* key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found != object.end() ? *found : kNull;
}

std::string text_in(const Json& object, const char* key) {
  const Json& value = member_of(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

Properties properties_in(const Json& object, const char* key) {
  Properties properties;
  const Json& members = member_of(object, key);
  if (!members.is_object()) return properties;
  for (const auto& [name, value] : members.items()) {
    if (!value.is_null()) properties.emplace(name, value.is_string() ? value.get<std::string>() : dump(value));
  }
  return properties;
}

}  // namespace dipper::iceberg::rest

#include "tables/path/folder_keys.h"

#include <algorithm>
#include <map>
#include <span>

#include "common/strings/text.h"
#include "formats/text/times.h"
#include "lake/partition_name.h"

namespace dipper::tables {
namespace {

Kind kind_of_key_value(const std::string& text) {
  if (const auto number = parse_number<std::int64_t>(text); number && std::to_string(*number) == text) {
    return Kind::BigInt;
  }
  if (const auto day = formats::parse_date(text); day && formats::date_text(*day) == text) return Kind::Date;
  if (formats::parse_plain_time(text)) return Kind::Timestamp;
  return text == "true" || text == "false" ? Kind::Boolean : Kind::String;
}

}  // namespace

FolderKeys::FolderKeys(const std::vector<std::vector<std::string>>& folders) {
  using Values = std::map<std::string, std::string>;
  std::map<std::vector<std::string>, Values> distinct;
  for (const std::vector<std::string>& names : folders) {
    const auto [place, is_new] = distinct.try_emplace(names);
    for (const std::string_view name : is_new ? std::span(names) : std::span<const std::string>()) {
      const std::string key = lower(lake::unescape(name.substr(0, name.find('='))));
      const std::string value = lake::unescape(name.substr(name.find('=') + 1));
      auto field = std::ranges::find(keys, key, &Field::name);
      if (field == keys.end()) field = keys.insert(field, {key, Kind::Void});
      if (value.empty() || value == lake::kDefaultPartition) continue;
      const Kind kind = kind_of_key_value(value);
      field->type = field->type.is_void() || field->type.kind == kind ? kind : Kind::String;
      place->second[key] = value;
    }
  }
  for (Field& key : keys) {
    if (key.type.is_void()) key.type = Kind::String;
  }
  for (const std::vector<std::string>& names : folders) {
    const Values& own = distinct.at(names);
    std::vector<std::string> values;
    for (const Field& key : keys) {
      values.emplace_back(own.contains(key.name) ? own.at(key.name) : lake::kDefaultPartition);
    }
    partitions.push_back(lake::partition_name(keys, values));
  }
}

}  // namespace dipper::tables

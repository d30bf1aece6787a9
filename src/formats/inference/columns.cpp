#include "formats/inference/columns.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "settings/topics.h"

namespace dipper::formats::inference {
namespace {

/// Types each place, and gives each key its name in lower case, or a new one if that is taken or cannot be typed.
class Naming {
 public:
  Naming(const Findings& findings, std::string table, const Properties& names = {})
      : renamed(names.begin(), names.end()), findings_(findings), place_{std::move(table)} {
    collect(findings.value);
    for (const auto& [key, name] : names) given_.insert(*taken_.insert(name).first);
  }

  std::vector<Field> fields_of(const Seen& object, const std::vector<Field>& reserved) {
    // Of several spellings, the last in byte order is the one in lower case.
    std::map<std::string, std::string_view> owners;
    for (const auto& [key, place] : object.places) owners[lower(key)] = key;
    std::vector<Field> fields;
    for (const Seen& part : object.parts) {
      const std::string name = lower(part.key);
      const bool keeps = !is_given(part.key) && !given_.contains(name) && owners.at(name) == part.key &&
                         name == tidied(name) && std::ranges::count(reserved, name, &Field::name) == 0;
      place_.keys.push_back(part.key);
      fields.push_back({keeps ? name : new_name(part.key), type_of(part)});
      place_.keys.pop_back();
    }
    return fields;
  }

  Type type_of(const Seen& seen) {
    Type type = seen.declared ? *seen.declared : found_type(seen);
    place_.content = type.kind == Kind::String ? content(seen) : Origin::Content::Other;
    if (!place_.table.empty()) type.origin = std::make_shared<Origin>(place_);
    return type;
  }

  std::map<std::string, std::string> renamed;

 private:
  [[nodiscard]] bool is_given(const std::string& key) const {
    const auto name = renamed.find(key);
    return name != renamed.end() && given_.contains(name->second);
  }

  static std::string tidied(std::string name) {
    constexpr std::size_t kMaxCharacters = 120;
    std::ranges::replace_if(name, [](unsigned char c) { return c < ' ' || c == '`'; }, '_');
    return std::string(name.empty() ? "empty" : utf8::prefix(name, kMaxCharacters));
  }

  void collect(const Seen& seen) {
    taken_.insert(lower(seen.key));
    for (const Seen& part : seen.parts) collect(part);
  }

  /// One that no key has anywhere, since `dipper.json.names` holds at every depth.
  const std::string& new_name(const std::string& key) {
    std::string& name = renamed[key];
    const std::string stem = tidied(lower(key));
    for (int& number = numbers_[stem]; name.empty();) {
      const std::string wanted = ++number == 1 ? stem : fmt::format("{}_{}", stem, number);
      if (taken_.insert(wanted).second) name = wanted;
    }
    return name;
  }

  Type found_type(const Seen& seen) {
    if (seen.form == Seen::Form::Number) return seen.numbers.type();
    if (seen.has_stand_in) return Kind::String;
    switch (seen.form) {
      case Seen::Form::Boolean:
        return Kind::Boolean;
      case Seen::Form::Array:
        return Type::array(type_of(seen.parts[0]));
      case Seen::Form::Object:
        return seen.parts.empty() ? Kind::String : Type::structure(fields_of(seen, {}));
      case Seen::Form::Map:
        return Type::map(Kind::String, Kind::String);
      default:
        return Kind::String;
    }
  }

  [[nodiscard]] Origin::Content content(const Seen& seen) const {
    if (seen.form == Seen::Form::Number || seen.is_decimal) return Origin::Content::Numbers;
    if (seen.form == Seen::Form::Text) return seen.texts;
    if (seen.form != Seen::Form::Null || seen.declared || seen.has_stand_in) return Origin::Content::Other;
    return findings_.is_whole_topic ? Origin::Content::Nothing : Origin::Content::Nulls;
  }

  const Findings& findings_;
  /// Of the type that is being made.
  Origin place_;
  std::set<std::string> taken_;
  /// The names that the caller has already given to keys.
  std::set<std::string> given_;
  std::map<std::string, int> numbers_;
};

}  // namespace

Declaration declare(const Findings& findings, const std::vector<Field>& reserved, const std::string& table,
                    const std::vector<std::string>& members, const Properties& names) {
  Naming naming(findings, table, names);
  const Seen& value = findings.value;
  Declaration found{value.form == Seen::Form::Object ? naming.fields_of(value, reserved)
                                                     : std::vector<Field>{{"value", naming.type_of(value)}},
                    {{settings::kJsonExact.key, "true"}}};
  for (const std::string& member : members) {
    found.columns.push_back(
        {member, member == kPayload ? naming.type_of(value) : Naming(findings, {}).type_of(findings.schema)});
  }
  if (!naming.renamed.empty()) found.properties[settings::kJsonNames.key] = nlohmann::json(naming.renamed).dump();
  return found;
}

}  // namespace dipper::formats::inference

#include "security/ranger/policy.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ctime>
#include <map>

#include "common/config/hadoop_settings.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "formats/text/time_zone.h"

namespace dipper::security::ranger {
namespace {

using nlohmann::json;

const std::map<std::string_view, std::string_view>& mask_templates() {
  static const std::map<std::string_view, std::string_view> kTemplates{
      {"MASK", "mask({col})"},
      {"MASK_SHOW_LAST_4", "mask_show_last_n({col}, 4, 'x', 'x', 'x', -1, '1')"},
      {"MASK_SHOW_FIRST_4", "mask_show_first_n({col}, 4, 'x', 'x', 'x', -1, '1')"},
      {"MASK_HASH", "mask_hash({col})"},
      {"MASK_DATE_SHOW_YEAR", "mask({col}, 'x', 'x', 'x', -1, '1', 1, 0, -1)"},
      {"MASK_NULL", "NULL"},
      {"CUSTOM", "NULL"},
      {"MASK_NONE", ""},
  };
  return kTemplates;
}

[[noreturn]] void refuse(const std::string& problem) { throw Error(ErrorCode::InvalidArgument, problem); }

/// Ranger leaves out what is empty, or writes null.
const json& part(const json& object, const char* name) {
  static const json kNull;
  if (!object.is_object() && !object.is_null()) refuse(fmt::format("what should hold \"{}\" is no object", name));
  return object.contains(name) ? object.at(name) : kNull;
}

template <typename Value>
Value member(const json& object, const char* name, Value otherwise = {}) {
  const json& value = part(object, name);
  return value.is_null() ? std::move(otherwise) : value.get<Value>();
}

const json& list(const json& object, const char* name) {
  const json& value = part(object, name);
  if (!value.is_array() && !value.is_null()) refuse(fmt::format("\"{}\" is no list", name));
  return value;
}

class PolicyReader {
 public:
  PolicyReader(const json& stored, const json& definition) : stored_(stored), definition_(definition) {
    policy.id = member<std::int64_t>(stored, "id", -1);
    policy.version = member<std::int64_t>(stored, "version");
    policy.name = member<std::string>(stored, "name");
    policy.priority = member<int>(stored, "policyPriority");
    policy.is_audited = member(stored, "isAuditEnabled", true);
    const int kind = member<int>(stored, "policyType");
    if (kind < 0 || kind > 2) policy.obstacle = "a type that is not known";
    policy.kind = kind == 1 || kind == 2 ? static_cast<Policy::Kind>(kind) : Policy::Kind::Access;
    if (!member<std::string>(stored, "zoneName").empty()) policy.obstacle = "a security zone";
    note_conditions(stored);
    if (policy.kind == Policy::Kind::Access) {
      policy.denies_all_else = member(stored, "isDenyAllElse", false);
      policy.allows = items("policyItems");
      policy.allow_exceptions = items("allowExceptions");
      policy.denies = items("denyPolicyItems");
      policy.deny_exceptions = items("denyExceptions");
    } else {
      policy.allows = items(kind == 1 ? "dataMaskPolicyItems" : "rowFilterPolicyItems");
    }
    for (const json& schedule : list(stored, "validitySchedules")) add_period(schedule);
    add_resource(part(stored, "resources"));
    for (const json& more : list(stored, "additionalResources")) add_resource(more);
  }

  Policy policy;

 private:
  void note_conditions(const json& holder) {
    if (!list(holder, "conditions").empty()) policy.obstacle = "conditions";
  }

  std::vector<Item> items(const char* name) {
    std::vector<Item> all;
    for (const json& stored : list(stored_, name)) {
      note_conditions(stored);
      using Names = std::set<std::string>;
      Item& item = all.emplace_back(member<Names>(stored, "users"), member<Names>(stored, "groups"),
                                    member<Names>(stored, "roles"));
      for (const json& access : list(stored, "accesses")) {
        if (member(access, "isAllowed", true)) item.accesses.insert(lower(member<std::string>(access, "type")));
      }
      if (item.accesses.contains("all")) item.accesses.insert(kAccesses.begin(), kAccesses.end());
      if (policy.kind != Policy::Kind::Access) add_expression(item, stored);
    }
    return all;
  }

  void add_expression(Item& item, const json& stored) {
    const bool is_mask = policy.kind == Policy::Kind::Mask;
    const json& info = part(stored, is_mask ? "dataMaskInfo" : "rowFilterInfo");
    if (const json& text = part(info, is_mask ? "valueExpr" : "filterExpr"); !text.is_null()) item.expression = text;
    item.mask_type = member<std::string>(info, "dataMaskType");
    if (is_mask && !mask_templates().contains(item.mask_type)) policy.obstacle = "a type of mask that is not known";
    if (item.expression.value_or("").find("${{") != std::string::npos) policy.obstacle = "a ${{script}}";
  }

  void add_period(const json& schedule) {
    const auto name = member<std::string>(schedule, "timeZone");
    const auto zone = trim(name).empty() ? formats::TimeZone::local() : formats::TimeZone::find(name);
    const auto time = [&](const char* end, std::int64_t otherwise) {
      const auto text = member<std::string>(schedule, end);
      if (text.empty()) return otherwise;
      std::tm parts{};
      const char* rest = strptime(text.c_str(), "%Y/%m/%d %H:%M:%S", &parts);
      if (zone && rest != nullptr && *rest == 0) return zone->to_instant(timegm(&parts) * 1'000'000) / 1000;
      policy.obstacle = "a time or a zone that cannot be read";
      return otherwise;
    };
    policy.periods.push_back({time("startTime", INT64_MIN), time("endTime", INT64_MAX)});
    if (!list(schedule, "recurrences").empty()) policy.obstacle = "a recurring period";
  }

  /// Only a service's definition can turn them off, as Ranger's own does for masks and filters.
  [[nodiscard]] bool has_wildcards(std::string_view level) const {
    if (policy.kind == Policy::Kind::Access) return true;
    const json& kind = part(definition_, policy.kind == Policy::Kind::Mask ? "dataMaskDef" : "rowFilterDef");
    return std::ranges::none_of(list(kind, "resources"), [&](const json& each) {
      const json& option = part(part(each, "matcherOptions"), "wildCard");
      return member<std::string>(each, "name") == level && (option == false || option == "false");
    });
  }

  Level level(const json& stored, std::string_view name) {
    Level result{.is_excludes = member(stored, "isExcludes", false), .has_wildcards = has_wildcards(name)};
    for (const std::string& value : member<std::vector<std::string>>(stored, "values")) {
      if (filled(value, "{USER}", "").find_first_of("{\\") != std::string::npos) {
        policy.obstacle = "a resource with a token other than {USER}";
        return {};
      }
      if (!value.empty()) result.values.push_back(filled(lower(value), "{user}", "{USER}"));
    }
    if (result.has_wildcards && std::ranges::count(result.values, "*") > 0) result.values.clear();
    return result;
  }

  void add_resource(const json& stored) {
    if (std::ranges::any_of(std::array{"url", "hiveservice", "global"},
                            [&](const char* name) { return !part(stored, name).is_null(); })) {
      return;
    }
    Resource resource{.is_of_functions = !part(stored, "udf").is_null()};
    for (const char* name : {"database", resource.is_of_functions ? "udf" : "table", "column"}) {
      if (part(stored, name).is_null()) break;
      resource.levels.push_back(level(stored.at(name), name));
    }
    if (resource.levels.empty() || resource.levels.size() != stored.size()) {
      refuse(fmt::format("the resources of the policy {} are not Hive's", excerpt(policy.name)));
    }
    policy.resources.push_back(std::move(resource));
  }

  const json& stored_;
  const json& definition_;
};

/// Which tables have a tag is not known here, so one that takes anything away covers them all.
void add_tag_policy(Document& document, const json& stored) {
  const auto has = [&](const char* items) { return !list(stored, items).empty(); };
  if (member(stored, "isEnabled", true) && (member(stored, "isDenyAllElse", false) || has("denyPolicyItems") ||
                                            has("dataMaskPolicyItems") || has("rowFilterPolicyItems"))) {
    document.policies.push_back({.id = member<std::int64_t>(stored, "id", -1),
                                 .name = member<std::string>(stored, "name"),
                                 .resources = {{{Level()}}},
                                 .obstacle = "tags"});
  }
}

void add_zones(Document& document, const json& zones) {
  for (const auto& [name, zone] : zones.items()) {
    for (const json& levels : list(zone, "resources")) {
      json stored{{"name", "zone " + name}, {"zoneName", name}};
      for (const auto& [level, values] : levels.items()) stored["resources"][level]["values"] = values;
      document.policies.push_back(PolicyReader(stored, {}).policy);
    }
  }
}

void add_roles(Document& document, const json& root) {
  const char* key = root.contains("rangerRoles") ? "rangerRoles" : "roles";
  if (!root.contains(key) && !root.contains("roleVersion")) return;
  document.roles.emplace();
  for (const json& stored : list(root, key)) {
    const auto names = [&](const char* kind) {
      std::set<std::string> all;
      for (const json& each : list(stored, kind)) all.insert(member<std::string>(each, "name"));
      return all;
    };
    document.roles->push_back({member<std::string>(stored, "name"), {names("users"), names("groups"), names("roles")}});
  }
}

void add_policies(Document& document, const json& root, const std::string& service) {
  if (!root.contains("policies") && !root.contains("policyVersion")) refuse("it has no \"policies\"");
  if (!list(root, "policyDeltas").empty()) refuse("it holds changes, not all of the policies");
  const auto own = member<std::string>(root, "serviceName", service);
  std::set<std::string> services;
  for (const json& stored : list(root, "policies")) {
    if (!part(part(stored, "resources"), "tag").is_null()) {
      add_tag_policy(document, stored);
      continue;
    }
    const std::string& name = *services.insert(member(stored, "service", own)).first;
    if (!service.empty() && name != service) continue;
    if (member(stored, "isEnabled", true)) {
      document.policies.push_back(PolicyReader(stored, part(root, "serviceDef")).policy);
    }
  }
  if (service.empty() ? services.size() > 1 : own != service || (!services.empty() && !services.contains(service))) {
    refuse("ranger.plugin.hive.service.name must name the one service in it whose policies apply");
  }
  for (const json& stored : list(part(root, "tagPolicies"), "policies")) add_tag_policy(document, stored);
  add_zones(document, part(root, "securityZones"));
}

template <typename Fill>
Document read_document(std::string_view text, const char* version, Fill fill) try {
  constexpr int kMaxDepth = 32;
  const json root = json::parse(text, [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
    return depth < kMaxDepth || (refuse("it is nested too deeply"), false);
  });
  Document document{member<std::int64_t>(root, version, -1)};
  add_roles(document, root);
  fill(document, root);
  return document;
} catch (const json::exception& failure) {
  const std::string_view message = failure.what();
  refuse(fmt::format("it is not Ranger's JSON: {}", excerpt(trim(message.substr(message.find(']') + 1)))));
}

}  // namespace

Document read_policies(std::string_view json_text, const std::string& service) {
  return read_document(json_text, "policyVersion",
                       [&](Document& document, const json& root) { add_policies(document, root, service); });
}

Document read_roles(std::string_view json_text) {
  return read_document(json_text, "roleVersion", [](const Document& document, const json& /*root*/) {
    if (!document.roles) refuse("it has no \"rangerRoles\"");
  });
}

std::string mask_expression(const Item& item, const std::string& quoted_column, const std::string& type) {
  const bool is_given = item.mask_type == "CUSTOM" && !trim(item.expression.value_or("")).empty();
  const std::string pattern =
      is_given ? item.expression.value_or("") : std::string(mask_templates().at(item.mask_type));
  return filled(filled(pattern, "{colType}", type), "{col}", quoted_column);
}

}  // namespace dipper::security::ranger

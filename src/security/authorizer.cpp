#include "security/authorizer.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "common/strings/text.h"

namespace dipper::security {
namespace {

using catalog::Grant;

Decision decision_of(const ranger::Verdict& verdict) {
  const ranger::Policy* policy = verdict.policy;
  if (policy == nullptr) return {};
  return {verdict.is_allowed, policy->id, policy->version, policy->is_audited || !verdict.is_allowed,
          policy->obstacle.empty()
              ? ""
              : fmt::format("Ranger's policy {} covers it, and uses {}, which Dipper cannot evaluate",
                            excerpt(policy->name), policy->obstacle)};
}

/// A database's owner has rights to the database alone.
bool gives(const Grant& grant, Right right, const Object& object) {
  const std::string_view wanted = names_of(right).granted;
  if (grant.privilege == "OWNER") {
    return wanted != "ADMIN" && (right == Right::Create || grant.object == object.granted());
  }
  if (right == Right::See) return grant.privilege != "CREATE" || object.name.empty();
  return grant.privilege == wanted && grant.column.empty() && (right != Right::Share || grant.is_grantable);
}

}  // namespace

Rule rule_of(const catalog::Mask& mask) {
  return {mask.column,   mask.expression,
          mask.database, mask.author,
          mask.role,     mask.column.empty() ? "ROW_FILTER" : "CUSTOM",
          {true},        /*is_rangers=*/false,
          mask.field_ids};
}

std::set<std::string> roles_reached(catalog::Catalog& catalog, const std::set<std::string>& principals,
                                    bool with_admin) {
  const std::string prefix = catalog::role_object("");
  std::set<std::string> roles;
  for (std::vector<std::string> open(principals.begin(), principals.end()); !open.empty();) {
    const std::vector<Grant> memberships = catalog.grants().to(open.back(), prefix);
    open.pop_back();
    for (const Grant& grant : memberships) {
      const std::string role = "ROLE " + grant.object.substr(prefix.size());
      if ((with_admin || role != "ROLE admin") && roles.insert(role).second) open.push_back(role);
    }
  }
  return roles;
}

Authorizer::Authorizer(catalog::Catalog& catalog, std::shared_ptr<const ranger::Engine> ranger, const Person& person)
    : catalog_(catalog),
      ranger_(std::move(ranger)),
      principals_{"USER " + person.name, "ROLE public"},
      skips_grants_(person.skips_grants) {
  for (const std::string& group : person.groups) principals_.insert("GROUP " + group);
  all_roles_ = principals_;
  if (person.is_listed_admin) all_roles_.insert("ROLE admin");
  all_roles_.merge(roles_reached(catalog, all_roles_, /*with_admin=*/true));

  if (person.role.empty() || (person.role == "all" && !is_in("admin"))) {
    principals_ = all_roles_;
  } else if (person.role == "all") {
    principals_.merge(roles_reached(catalog, principals_, /*with_admin=*/false));
  } else if (is_in(person.role)) {
    principals_.insert("ROLE " + person.role);
    principals_.merge(roles_reached(catalog, {"ROLE " + person.role}, /*with_admin=*/false));
  }
  if (skips_grants_ && !is_in("admin")) {
    for (const catalog::Mask& mask : catalog.masks().list(std::nullopt)) {
      if (mask.author != person.name && is_covered_by(mask)) binding_.insert(mask.table_id);
    }
  }
  if (!ranger_) return;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  request_ = {person.name, person.groups, ranger_->roles_of(person.name, person.groups),
              now.time_since_epoch().count()};
}

bool Authorizer::is_covered_by(const catalog::Mask& mask) const {
  return std::ranges::none_of(mask.except, [&](const std::string& each) { return principals_.contains(each); });
}

std::vector<Grant> Authorizer::held(const Object& object) const {
  std::vector<Grant> grants = catalog_.grants().on(object.granted());
  if (!object.name.empty()) {
    std::ranges::move(catalog_.grants().on(catalog::database_object(object.database)), std::back_inserter(grants));
  }
  std::erase_if(grants, [&](const Grant& grant) { return !principals_.contains(grant.principal); });
  return grants;
}

bool Authorizer::holds_any_in(const Object& database) const {
  const std::string prefix = database.is_topic ? catalog::topic_object("") : "table ";
  std::set<std::string> objects;
  for (const std::string& principal : principals_) {
    for (Grant& grant : catalog_.grants().to(principal, prefix)) objects.insert(std::move(grant.object));
  }
  if (objects.empty() || database.is_topic) return !objects.empty();
  return std::ranges::any_of(catalog_.tables().list(database.database), [&](const catalog::Table& table) {
    return objects.contains(catalog::table_object(table.id));
  });
}

bool Authorizer::is_granted(Right right, const Object& object) const {
  // As in Hive, anyone may make a database, or a table in the default one.
  const bool is_default = object.database == catalog::kDefaultDatabase;
  if (is_admin() || (right == Right::Create && (is_default || object.name.empty()))) return true;
  if (std::ranges::any_of(held(object), [&](const Grant& grant) { return gives(grant, right, object); })) return true;
  return right == Right::See && object.name.empty() && (is_default || holds_any_in(object));
}

ranger::Request Authorizer::request_for(const Object& object) const {
  ranger::Request request = request_;
  request.path = {object.database};
  if (!object.name.empty()) request.path.push_back(object.name);
  if (object.is_topic) request.spelled_level = 0;
  // What does not exist yet counts as its database's owner's.
  const bool exists = object.table_id != 0 || object.is_topic;
  for (const Grant& grant :
       catalog_.grants().on(exists ? object.granted() : catalog::database_object(object.database))) {
    if (grant.privilege == "OWNER" && grant.principal == "USER " + request.user) request.owner = request.user;
  }
  return request;
}

Decision Authorizer::decide(Right right, const Object& object) const {
  if (skips_grants_) {
    const bool redefines = right == Right::Alter || right == Right::Drop || right == Right::Index;
    if (!redefines || !binding_.contains(object.table_id)) return {true};
    return {.reason = "a mask or a row filter on it covers you, so only its author or an administrator may"};
  }
  if (!ranger_) return {is_granted(right, object)};
  const ranger::Request request = request_for(object);
  return decision_of(right == Right::See ? ranger_->decide_any(request)
                                         : ranger_->decide(request, names_of(right).ranger));
}

std::vector<Decision> Authorizer::decide_columns(const Object& table, std::span<const Column> columns,
                                                 bool by_name) const {
  std::vector<Decision> decisions;
  if (ranger_) {
    ranger::Request request = request_for(table);
    request.path.resize(3);
    if (by_name) request.spelled_level = 2;
    for (const Column& column : columns) {
      request.path[2] = column.name;
      decisions.push_back(decision_of(ranger_->decide(request, "select")));
    }
    return decisions;
  }
  const std::vector<Grant> grants = held(table);
  for (const Column& column : columns) {
    const auto covers = [&](const Grant& grant) {
      const bool names_it = grant.field_id != 0 ? grant.field_id == column.field_id : grant.column == column.name;
      return names_it || (!by_name && gives(grant, Right::Select, table));
    };
    decisions.push_back({(!by_name && (skips_grants_ || is_admin())) || std::ranges::any_of(grants, covers)});
  }
  return decisions;
}

std::vector<Rule> Authorizer::rules(const Object& table, std::span<const Column> columns) const {
  std::vector<Rule> rules;
  for (const catalog::Mask& mask : catalog_.masks().list(table.table_id)) {
    if (is_covered_by(mask)) rules.push_back(rule_of(mask));
  }
  if (!ranger_) return rules;
  const auto add = [&](const ranger::Verdict& verdict, const std::string& column, std::string expression,
                       std::string kind) {
    if (trim(expression).empty()) return;
    rules.push_back(
        {column, std::move(expression), table.database, "", "", std::move(kind), decision_of(verdict), true});
  };
  ranger::Request request = request_for(table);
  if (const ranger::Verdict filter = ranger_->choose(request, ranger::Policy::Kind::Filter); filter.item != nullptr) {
    add(filter, "", filter.item->expression.value_or(""), "ROW_FILTER");
  }
  request.path.resize(3);
  for (const auto& [name, quoted, type, field_id] : columns) {
    request.path[2] = name;
    const ranger::Verdict mask = ranger_->choose(request, ranger::Policy::Kind::Mask);
    if (mask.item != nullptr) add(mask, name, ranger::mask_expression(*mask.item, quoted, type), mask.item->mask_type);
  }
  return rules;
}

}  // namespace dipper::security

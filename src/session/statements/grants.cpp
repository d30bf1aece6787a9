// GRANT and REVOKE of privileges, SHOW GRANT, and owners.
#include "session/statements/grants.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "engine/translation.h"
#include "session/statements/statements.h"

namespace dipper::session {
namespace {

using catalog::Grant;
using security::Object;

constexpr std::array kTablePrivileges{"DELETE", "INSERT", "SELECT", "UPDATE"};

std::optional<Grant> stored_grant(State& state, const Grant& wanted) {
  for (Grant& each : state.catalog.grants_to(wanted.principal, wanted.object)) {
    if (each.object == wanted.object && each.privilege == wanted.privilege && each.column == wanted.column) return each;
  }
  return std::nullopt;
}

/// A topic need not exist.
Object named_object(State& state, const hiveql::TableName& name) {
  const std::string database = state.key_of(name).first;
  if (database == Topics::kDatabase && (name.name.empty() || !state.find_table(name))) {
    return {.database = database, .name = name.name, .is_topic = true};
  }
  state.require_database(database);
  if (name.name.empty()) return {database};
  const catalog::Table table = state.require_table(name);
  if (!table.temporary) return Access::object_of(table);
  throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` is temporary, so nobody else can see it", name.name),
              name.position);
}

bool rules_over(State& state, const Object& object) {
  return state.access.is_admin() || state.access.authorizer()->principals().contains(owner_of(state, object.granted()));
}

/// A raw column shows what masks hide, so a right to the whole table does not give it away.
bool may_pass_on(State& state, const Object& object, const Grant& wanted) {
  return std::ranges::any_of(state.access.authorizer()->held(object), [&](const Grant& held) {
    return held.is_grantable && held.privilege == wanted.privilege &&
           (held.column == wanted.column || (held.column.empty() && !is_raw_column(wanted.column)));
  });
}

/// Without their principals.
std::vector<Grant> listed_grants(State& state, const hiveql::GrantPrivileges& statement, const Object& object) {
  std::vector<Grant> grants;
  const auto add = [&](const std::string& privilege, const std::string& column) {
    grants.push_back({object.granted(), "", privilege, column, statement.with_option});
  };
  for (const auto& [privilege, columns] : statement.privileges) {
    if (object.name.empty() ? !columns.empty() : privilege == "CREATE") {
      throw Error(ErrorCode::InvalidArgument,
                  columns.empty() ? "CREATE is granted on a database" : "a database has no columns");
    }
    if (!columns.empty() && !statement.revokes && !object.is_topic) {
      const catalog::Table table = state.require_table(statement.object);
      state.access.require(Right::See, table);
      engine::columns_named(columns, all_fields(state, table), 0);
    }
    for (const std::string& column : columns) add(privilege, column);
    if (columns.empty() && privilege != "ALL") add(privilege, "");
    if (privilege != "ALL") continue;
    for (const char* each : kTablePrivileges) add(each, "");
    if (object.name.empty()) add("CREATE", "");
  }
  return grants;
}

/// By each object's name in the catalog's grants: its database, and its own name.
std::map<std::string, State::TableKey> object_names(State& state) {
  std::map<std::string, State::TableKey> names{{catalog::database_object("kafka"), {"kafka", ""}}};
  for (const std::string& database : state.catalog.database_names()) {
    names[catalog::database_object(database)] = {database, ""};
    for (const catalog::Table& table : state.catalog.tables(database)) {
      names[catalog::table_object(table.id)] = {database, table.name};
    }
  }
  return names;
}

}  // namespace

std::pair<std::string, std::string> split_principal(const std::string& principal) {
  const std::size_t space = principal.find(' ');
  return {principal.substr(0, space), principal.substr(space + 1)};
}

void require_role(State& state, const std::string& role) {
  if (std::ranges::count(state.catalog.roles(), role) > 0) return;
  throw Error(ErrorCode::UnknownName, fmt::format("there is no role `{}`", role), Hint{"CREATE ROLE makes one"});
}

void require_principal(State& state, const std::string& principal) {
  if (const auto [kind, name] = split_principal(principal); kind == "ROLE") require_role(state, name);
}

void require_own(State& state, const std::string& principal) {
  if (!state.access.is_checked() || state.access.authorizer()->principals().contains(principal)) return;
  state.access.require_admin("the grants of " + principal);
}

void give_grant(State& state, Grant grant) {
  require_principal(state, grant.principal);
  if (const auto stored = stored_grant(state, grant); stored && (stored->is_grantable || !grant.is_grantable)) return;
  grant.grantor = state.workspace->user.name;
  grant.time = state.dialect.now / 1000;
  state.catalog.put_grant(grant);
}

void take_grant(State& state, const Grant& grant, bool from_anyone) {
  bool was_held = false;
  for (Grant& stored : state.catalog.grants_to(grant.principal, grant.object)) {
    // What is taken from a table is taken from its columns too.
    if (stored.object != grant.object || stored.privilege != grant.privilege ||
        (!grant.column.empty() && stored.column != grant.column)) {
      continue;
    }
    if (!from_anyone && stored.grantor != state.access.user()) {
      state.access.deny("REVOKE", "a grant by " + stored.grantor,
                        "only its grantor, the owner or an administrator may");
    }
    was_held = true;
    stored.is_grantable = false;
    grant.is_grantable ? state.catalog.put_grant(stored) : state.catalog.remove_grant(stored);
  }
  if (!was_held) state.notice(fmt::format("{} had no {} to revoke here", grant.principal, grant.privilege));
}

void give_to_maker(State& state, const std::string& object) {
  if (state.access.checks_grants()) give_grant(state, {object, "USER " + state.access.user(), "OWNER"});
}

std::string owner_of(State& state, const std::string& object) {
  const std::vector<Grant> grants = state.catalog.grants_on(object);
  const auto found = std::ranges::find(grants, "OWNER", &Grant::privilege);
  return found == grants.end() ? "" : found->principal;
}

Result run(State& state, const hiveql::GrantPrivileges& statement) {
  if (state.access.is_checked() && state.service.access_control()->has_ranger()) {
    throw Error(ErrorCode::Unsupported, "Ranger's policies decide here, so a grant would have no effect",
                Hint{"change them in Ranger"});
  }
  state.transact([&] {
    const Object object = named_object(state, statement.object);
    const bool is_ruler = rules_over(state, object);
    for (Grant& grant : listed_grants(state, statement, object)) {
      if (!is_ruler && !may_pass_on(state, object, grant)) {
        state.access.deny(grant.privilege + " WITH GRANT OPTION",
                          object.path() + (grant.column.empty() ? "" : "/") + grant.column);
      }
      for (const std::string& principal : statement.principals) {
        grant.principal = principal;
        statement.revokes ? take_grant(state, grant, is_ruler) : give_grant(state, grant);
      }
    }
    state.access.note_change(statement.revokes ? "REVOKE" : "GRANT", object.path());
  });
  return {};
}

Result run(State& state, const hiveql::SetOwner& set) {
  state.transact([&] {
    const std::string object = named_object(state, set.object).granted();
    state.catalog.remove_grant({object, owner_of(state, object), "OWNER"});
    give_grant(state, {object, set.principal, "OWNER"});
  });
  return {};
}

Result run(State& state, const hiveql::ShowGrants& show) {
  const std::optional<Object> only = show.object ? std::optional(named_object(state, *show.object)) : std::nullopt;
  const bool sees_all = only ? rules_over(state, *only) : state.access.is_admin();
  if (!sees_all && !show.principal.empty()) require_own(state, show.principal);
  auto names = object_names(state);
  std::vector<std::vector<Value>> rows;
  for (const Grant& grant : only ? state.catalog.grants_on(only->granted()) : state.catalog.grants()) {
    if (grant.privilege == "MEMBER" || (!show.principal.empty() && grant.principal != show.principal) ||
        (!sees_all && !state.access.authorizer()->principals().contains(grant.principal))) {
      continue;
    }
    const auto [database, table] =
        names.try_emplace(grant.object, Topics::kDatabase, split_principal(grant.object).second).first->second;
    const auto [kind, name] = split_principal(grant.principal);
    // As in Hive, an owner shows with the four privileges.
    const bool is_owner = grant.privilege == "OWNER" && !table.empty();
    for (const std::string& privilege : is_owner
                                            ? std::vector<std::string>(kTablePrivileges.begin(), kTablePrivileges.end())
                                            : std::vector{grant.privilege}) {
      std::vector<Value>& row = rows.emplace_back();
      for (const std::string& text : {database, table, std::string(), grant.column, name, kind, privilege}) {
        row.push_back(Value::of_text(text));
      }
      row.insert(row.end(), {Value::of_integer((grant.is_grantable || is_owner) ? 1 : 0), Value::of_integer(grant.time),
                             Value::of_text(grant.grantor)});
    }
  }
  std::vector<Field> columns;
  for (const std::string_view name :
       split("database table partition column principal_name principal_type privilege", ' ')) {
    columns.push_back({std::string(name), Kind::String});
  }
  columns.insert(columns.end(),
                 {{"grant_option", Kind::Boolean}, {"grant_time", Kind::BigInt}, {"grantor", Kind::String}});
  return values_result(columns, std::move(rows));
}

}  // namespace dipper::session

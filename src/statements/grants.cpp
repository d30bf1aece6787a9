// GRANT and REVOKE of privileges, SHOW GRANT, and owners.
#include "tables/policy/grants.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "engine/translation.h"
#include "statements/statements.h"
#include "tables/policy/field_ids.h"

namespace dipper::statements {
namespace {

using catalog::Grant;
using security::Object;

constexpr std::array kTablePrivileges{"DELETE", "INSERT", "SELECT", "UPDATE"};

/// A topic need not exist.
Object named_object(const CatalogScope& scope, const hiveql::TableName& name) {
  const std::string database = scope.names.key_of(name).first;
  if (database == tables::Topics::kDatabase && (name.name.empty() || !scope.names.find_table(name))) {
    return {.database = database, .name = name.name, .is_topic = true};
  }
  scope.names.require_database(database);
  if (name.name.empty()) return {database};
  const catalog::Table table = scope.names.require_table(name);
  if (!table.temporary) return tables::object_of(table);
  throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` is temporary, so nobody else can see it", name.name),
              name.position);
}

bool rules_over(const CatalogScope& scope, const Object& object) {
  return scope.access.is_admin() || scope.access.authorizer()->principals().contains(owner_of(scope, object.granted()));
}

/// A raw column shows what masks hide, so a right to the whole table does not give it away.
bool may_pass_on(const CatalogScope& scope, const Object& object, const Grant& wanted) {
  return std::ranges::any_of(scope.access.authorizer()->held(object), [&](const Grant& held) {
    return held.is_grantable && held.privilege == wanted.privilege &&
           (held.column == wanted.column || (held.column.empty() && !tables::is_raw_column(wanted.column)));
  });
}

/// Without their principals.
std::vector<Grant> listed_grants(const CatalogScope& scope, const hiveql::GrantPrivileges& statement,
                                 const Object& object) {
  std::vector<Grant> grants;
  tables::FieldIds ids;
  const auto add = [&](const std::string& privilege, const std::string& column) {
    grants.push_back({object.granted(), "", privilege, column, statement.with_option});
    grants.back().field_id = tables::field_id_of(ids, column);
  };
  for (const auto& [privilege, columns] : statement.privileges) {
    if (object.name.empty() ? !columns.empty() : privilege == "CREATE") {
      throw Error(ErrorCode::InvalidArgument,
                  columns.empty() ? "CREATE is granted on a database" : "a database has no columns");
    }
    if (!columns.empty() && !object.is_topic) {
      const catalog::Table table = scope.names.require_table(statement.object);
      if (!statement.revokes) {
        scope.access.require(Right::See, table);
        engine::columns_named(columns, all_fields(scope, table), 0);
      }
      follow_renamed_columns(scope, table);
      ids = field_ids_of(scope, table);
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
std::map<std::string, tables::QualifiedName> object_names(const CatalogScope& scope) {
  std::map<std::string, tables::QualifiedName> names{{catalog::database_object("kafka"), {"kafka", ""}}};
  for (const std::string& database : scope.catalog.databases().names()) {
    names[catalog::database_object(database)] = {database, ""};
    for (const catalog::Table& table : scope.catalog.tables().list(database)) {
      names[catalog::table_object(table.id)] = {database, table.name};
    }
  }
  // Those lists leave out REST catalogs, which need not be asked for the names that grants were given on.
  for (const catalog::TableLocation& place : scope.catalog.tables().locations("")) {
    names.try_emplace(catalog::table_object(place.table_id), place.database, place.table);
  }
  for (const Grant& grant : scope.catalog.grants().list()) {
    const std::string prefix = catalog::database_object("");
    if (grant.object.starts_with(prefix)) names.try_emplace(grant.object, grant.object.substr(prefix.size()), "");
  }
  return names;
}

}  // namespace

Result run(const CatalogScope& scope, const hiveql::GrantPrivileges& statement) {
  if (scope.access.is_checked() && scope.context.instance.access_control()->has_ranger()) {
    throw Error(ErrorCode::Unsupported, "Ranger's policies decide here, so a grant would have no effect",
                Hint{"change them in Ranger"});
  }
  scope.stores.transact([&] {
    const Object object = named_object(scope, statement.object);
    const bool is_ruler = rules_over(scope, object);
    for (Grant& grant : listed_grants(scope, statement, object)) {
      if (!is_ruler && !may_pass_on(scope, object, grant)) {
        scope.access.deny(grant.privilege + " WITH GRANT OPTION",
                          object.path() + (grant.column.empty() ? "" : "/") + grant.column);
      }
      for (const std::string& principal : statement.principals) {
        grant.principal = principal;
        statement.revokes ? take_grant(scope, grant, is_ruler) : give_grant(scope, grant);
      }
    }
    scope.access.note_change(statement.revokes ? "REVOKE" : "GRANT", object.path());
  });
  return {};
}

Result run(const CatalogScope& scope, const hiveql::SetOwner& set) {
  scope.stores.transact([&] {
    const std::string object = named_object(scope, set.object).granted();
    scope.catalog.grants().remove({object, owner_of(scope, object), "OWNER"});
    give_grant(scope, {object, set.principal, "OWNER"});
  });
  return {};
}

Result run(const CatalogScope& scope, const hiveql::ShowGrants& show) {
  const std::optional<Object> only = show.object ? std::optional(named_object(scope, *show.object)) : std::nullopt;
  const bool sees_all = only ? rules_over(scope, *only) : scope.access.is_admin();
  if (!sees_all && !show.principal.empty()) require_own(scope, show.principal);
  auto names = object_names(scope);
  std::vector<std::vector<Value>> rows;
  for (const Grant& grant : only ? scope.catalog.grants().on(only->granted()) : scope.catalog.grants().list()) {
    if (grant.privilege == "MEMBER" || (!show.principal.empty() && grant.principal != show.principal) ||
        (!sees_all && !scope.access.authorizer()->principals().contains(grant.principal))) {
      continue;
    }
    const auto [database, table] =
        names.try_emplace(grant.object, tables::Topics::kDatabase, tables::split_principal(grant.object).second)
            .first->second;
    const auto [kind, name] = tables::split_principal(grant.principal);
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
  return execution::values_result(columns, std::move(rows));
}

}  // namespace dipper::statements

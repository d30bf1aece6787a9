// What a user may see of a table: its columns, masks and row filters.
#include <fmt/format.h>

#include <algorithm>

#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "session/rights/detours.h"
#include "session/statements/statements.h"

namespace dipper::session {
namespace {

using catalog::Table;
using security::Decision;
using security::Rule;
using Columns = std::vector<security::Authorizer::Column>;

Columns authorizer_columns(const std::vector<Field>& fields) {
  Columns columns;
  for (const auto& [name, type] : fields) columns.push_back({name, hiveql::quote_name(name), hiveql::print(type)});
  return columns;
}

bool is_audit_trail(const Table& table) { return table.id == 0 && table.database == kAuditDatabase; }

/// Only administrators read the audit trail, whatever a policy's wildcards cover.
std::vector<Decision> readable(const security::Authorizer& authorizer, const Table& table,
                               std::span<const security::Authorizer::Column> columns) {
  return is_audit_trail(table) ? std::vector(columns.size(), Decision{authorizer.is_admin()})
                               : authorizer.decide_columns(Access::object_of(table), columns);
}

bool all_allowed(const std::vector<Decision>& decisions) {
  return std::ranges::all_of(decisions, &Decision::is_allowed);
}

bool may_share(const security::Authorizer& authorizer, const Table& table, std::span<const security::Authorizer::Column> columns) {
  return all_allowed(readable(authorizer, table, columns)) &&
         (is_audit_trail(table) || authorizer.decide(Right::Share, Access::object_of(table)).is_allowed);
}

}  // namespace

bool is_raw_column(std::string_view name) {
  return name == "__key" || name == "__headers" || name == "__value" || name == "__error" ||
         name == "input__file__name";
}

std::vector<Field> all_fields(State& state, const Table& table) {
  if (table.kind == Table::Kind::Topic) return state.compile(table)->columns();
  std::vector<Field> fields = visible_fields(state, table);
  if (table.kind == Table::Kind::Files) fields.push_back({"input__file__name", Kind::String});
  return fields;
}

void Access::keep_readable(const Table& table, std::vector<Field>& columns) {
  if (!is_checked() || table.temporary) return;
  const std::vector<Decision> decisions = readable(*authorizer(), table, authorizer_columns(columns));
  std::vector<Field> kept;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (decisions[index].is_allowed) kept.push_back(std::move(columns[index]));
  }
  columns = std::move(kept);
}

/// As in Ranger's plug-in, a table that one of its masks or filters hides from a user is not that user's to change.
void Access::require(Right right, const Table& table) {
  if (!is_checked() || table.temporary) return;
  if (is_audit_trail(table)) return require_admin("the audit trail");
  require(right, object_of(table));
  if (right == Right::See || right == Right::Select || right == Right::Share || right == Right::Drop ||
      !checks_grants() || !state_.service.access_control()->has_ranger()) {
    return;
  }
  if (std::ranges::any_of(authorizer()->rules(object_of(table), authorizer_columns(all_fields(state_, table))),
                          &Rule::is_rangers)) {
    deny(security::names_of(right).shown, object_of(table).path(),
         "a user under Ranger's mask or filter may not change it");
  }
}

void Access::require_unmasked(const Table& table, const std::vector<catalog::Column>& only) {
  if (!is_checked() || table.temporary) return;
  const Columns columns = authorizer_columns(only.empty() ? all_fields(state_, table) : fields_of(only));
  const auto is_in_the_way = [&](const Rule& rule) {
    return only.empty() || rule.column.empty() || std::ranges::count(only, rule.column, &catalog::Column::name) > 0;
  };
  if (!all_allowed(readable(*authorizer(), table, columns))) {
    deny("SELECT", object_of(table).path(), "this statement needs it on each column that it works on");
  }
  if (std::ranges::any_of(authorizer()->rules(object_of(table), columns), is_in_the_way)) {
    deny("UNMASKED SELECT", object_of(table).path(), "this statement would work on what a mask or a row filter hides");
  }
}

bool Access::is_restricted(const Table& table) {
  if (!is_checked() || table.temporary) return false;
  const Columns columns = authorizer_columns(all_fields(state_, table));
  return !all_allowed(readable(*authorizer(), table, columns)) || !authorizer()->rules(object_of(table), columns).empty();
}

bool Access::has_rules(const Table& table) {
  return is_checked() && !table.temporary && !authorizer()->rules(object_of(table), {}).empty();
}

/// Any cluster's topic of that name counts, since one cluster has many spellings.
void Access::require_unmasked_topic(const std::string& topic, const Person& person) {
  if (!is_checked()) return;
  const Authorizer by = authorizer_for(person);
  // Ranger's masks go by columns, which a registry may have to give.
  const bool has_ranger = state_.service.access_control()->has_ranger();
  for (const Table& table : catalog::all_tables(state_.catalog)) {
    if (is_over_topic(table, topic) &&
        !by->rules(object_of(table), has_ranger ? authorizer_columns(all_fields(state_, table)) : Columns()).empty()) {
      deny("UNMASKED SELECT", fmt::format("{}/{}", Topics::kDatabase, topic),
           fmt::format("the table `{}.{}` masks or filters this topic, so read that", table.database, table.name));
    }
  }
}

void Access::check_again() {
  if (readings_.empty() || Clock::now() - last_check_ < std::chrono::seconds(1)) return;
  last_check_ = Clock::now();
  if (!is_checked()) return;
  for (const auto& [key, before] : readings_) {
    const Authorizer by = authorizer_for(key.first);
    const auto is_kept = [](const Decision& then, const Decision& now) { return !then.is_allowed || now.is_allowed; };
    const auto is_known = [&](const Rule& rule) {
      return std::ranges::any_of(before.rules, [&](const Rule& each) {
        return each.column == rule.column && each.expression == rule.expression;
      });
    };
    if (std::ranges::equal(before.decisions, by->decide_columns(before.object, before.columns), is_kept) &&
        std::ranges::all_of(by->rules(before.object, before.columns), is_known)) {
      continue;
    }
    deny("SELECT", before.object.path(), "its grants, masks or row filter changed while the statement ran");
  }
}

std::vector<std::int64_t> Access::require_sharing() {
  if (!checks_grants()) return {};
  std::set<std::int64_t> ids;
  for (const Table& table : tables_read_) {
    if (!may_share(*authorizer(), table, authorizer_columns(all_fields(state_, table)))) {
      deny(security::names_of(Right::Share).shown, object_of(table).path(),
           "a view needs it on all of each table that it reads");
    }
    if (table.id != 0) ids.insert(table.id);
  }
  return {ids.begin(), ids.end()};
}

/// A table that has taken the place of one that was checked is judged by the definer's present rights.
void Access::borrow(const Table& table, std::span<const security::Authorizer::Column> columns, engine::Definer& definer) {
  if (!definer.user.empty() && std::ranges::count(definer.checked_tables, table.id) == 0 &&
      !may_share(*authorizer_for({definer.user, definer.viewer == definer.user ? definer.role : ""}), table, columns)) {
    deny("SELECT", object_of(table).path(),
         fmt::format("{}, who wrote the view or the policy that reads it, may not share it", definer.user));
  }
  definer.has_lent = true;
  ++restrictions_;
}

engine::TablePolicy Access::policy_with(const Table& table, const std::vector<Rule>& rules, const std::string& viewer) {
  engine::TablePolicy policy{.table = table.database + "." + table.name};
  if (rules.empty()) return policy;
  policy.dialect = state_.settings.at_start().dialect();
  policy.dialect.user = viewer;
  policy.dialect.real_user = state_.dialect.real_user;
  policy.dialect.database = table.database;
  policy.dialect.now = state_.dialect.now;
  for (const Rule& rule : rules) {
    try {
      policy.rules.push_back({rule.column, hiveql::parse_expression(rule.expression), rule.database,
                             std::make_shared<engine::Definer>(
                                 engine::Definer{.user = rule.author, .viewer = rule.author, .role = rule.role})});
    } catch (const Error& error) {
      deny("SELECT", object_of(table).path(), fmt::format("a mask or a filter of it is not valid: {}", error.what()));
    }
  }
  return policy;
}

std::shared_ptr<const engine::TablePolicy> Access::policy(const Table& table, const std::vector<Field>& fields,
                                                   engine::Definer* definer) {
  const bool is_for_other = definer != nullptr && definer->viewer;
  const Person viewer =
      is_for_other ? Person{definer->viewer.value_or(""), definer->role, !state_.service.checks_grants()} : person_;
  if (!is_at_server() || viewer.user.empty() || table.temporary) return nullptr;
  const security::Object object = object_of(table);
  const Columns columns = authorizer_columns(fields);
  Reading unused;
  Reading& reading = is_audit_trail(table) ? unused : readings_[{viewer, object.path()}];
  reading = {object, columns, std::vector(columns.size(), Decision{true})};
  if (!is_checked()) return nullptr;
  if (object.is_topic && definer != nullptr) require_unmasked_topic(table.name, viewer);
  const Authorizer by = authorizer_for(viewer);
  const std::vector<Decision> decisions = reading.decisions = readable(*by, table, columns);
  if (definer == nullptr) {
    const auto first = std::ranges::find_if(decisions, &Decision::is_allowed);
    note({object.path(), "@table", "SELECT", "select", first != decisions.end() ? *first : decisions.at(0)});
    tables_read_.push_back(table);
  } else if (!all_allowed(decisions)) {
    borrow(table, columns, *definer);
  }

  const std::vector<Rule> rules = reading.rules = by->rules(object, columns);
  auto policy = std::make_shared<engine::TablePolicy>(policy_with(table, rules, viewer.user));
  bool hides_values = false;
  for (const Rule& rule : rules) {
    hides_values = hides_values || !rule.column.empty();
    if (rule.column.empty()) note({object.path(), "@table", rule.kind, "select", rule.decision});
  }
  std::map<std::string, Decision> by_column;
  for (std::size_t index = 0; index < columns.size() && definer == nullptr; ++index) {
    by_column[columns[index].name] = decisions[index];
    if (decisions[index].is_allowed) continue;
    policy->blanks.insert(columns[index].name);
    hides_values = hides_values || !is_raw_column(columns[index].name);
  }
  if (hides_values) {
    const std::vector<Decision> named = by->decide_columns(object, columns, /*by_name=*/true);
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (is_raw_column(columns[index].name) && !named[index].is_allowed) policy->blanks.insert(columns[index].name);
    }
  }
  if (policy->hides()) ++restrictions_;
  policy->on_read = [this, rules, by_column, path = object.path()](const std::string& column) {
    if (by_column.contains(column)) note({path, "", "SELECT", "select", by_column.at(column), {column}});
    for (const Rule& rule : rules) {
      if (rule.column == column) note({path, "", rule.kind, "select", rule.decision, {column}});
    }
  };
  return policy;
}

}  // namespace dipper::session

#include "tables/policy/policies.h"

#include <fmt/format.h>

#include <algorithm>

#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "tables/kind.h"
#include "tables/policy/detours.h"
#include "tables/policy/field_ids.h"

namespace dipper::tables {
namespace {

using catalog::Table;
using security::Decision;
using security::Rule;
using Columns = std::vector<security::Authorizer::Column>;

Columns authorizer_columns(const CatalogScope& scope, const Table& table, const std::vector<Field>& fields) {
  const FieldIds ids = field_ids_of(scope, table);
  Columns columns;
  for (const auto& [name, type] : fields) {
    columns.push_back({name, hiveql::quote_name(name), hiveql::print(type), field_id_of(ids, name)});
  }
  return columns;
}

Columns every_column(const CatalogScope& scope, const Table& table) {
  return authorizer_columns(scope, table, all_fields(scope, table));
}

/// The rules, with the names that their columns have now.
std::vector<Rule> followed(const CatalogScope& scope, const Table& table, std::vector<Rule> rules) try {
  const FieldIds ids = rules.empty() ? FieldIds() : field_ids_of(scope, table);
  for (Rule& rule : rules) rule = with_current_names(std::move(rule), table.name, ids);
  return rules;
} catch (const Error& error) {
  if (error.code() != ErrorCode::InvalidArgument) throw;
  scope.access.deny("SELECT", object_of(table).path(),
                    "its owner must set a mask or a row filter again, since a field has a new name");
}

/// Only administrators read the audit trail, whatever a policy's wildcards cover.
std::vector<Decision> readable(const security::Authorizer& authorizer, const Table& table,
                               std::span<const security::Authorizer::Column> columns) {
  return is_audit_trail(table) ? std::vector(columns.size(), Decision{authorizer.is_admin()})
                               : authorizer.decide_columns(object_of(table), columns);
}

bool all_allowed(const std::vector<Decision>& decisions) {
  return std::ranges::all_of(decisions, &Decision::is_allowed);
}

bool may_share(const security::Authorizer& authorizer, const Table& table,
               std::span<const security::Authorizer::Column> columns) {
  return all_allowed(readable(authorizer, table, columns)) &&
         (is_audit_trail(table) || authorizer.decide(Right::Share, object_of(table)).is_allowed);
}

}  // namespace

bool is_raw_column(std::string_view name) {
  return name == "__key" || name == "__headers" || name == "__value" || name == "__error" ||
         name == "input__file__name";
}

void Policies::keep_readable(const Table& table, std::vector<Field>& columns) {
  if (!scope_.access.is_checked() || table.temporary) return;
  const std::vector<Decision> decisions =
      readable(*scope_.access.authorizer(), table, authorizer_columns(scope_, table, columns));
  std::vector<Field> kept;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (decisions[index].is_allowed) kept.push_back(std::move(columns[index]));
  }
  columns = std::move(kept);
}

void Policies::require_unmasked(const Table& table, const std::vector<catalog::Column>& only) {
  if (!scope_.access.is_checked() || table.temporary) return;
  const Columns columns = authorizer_columns(scope_, table, only.empty() ? all_fields(scope_, table) : fields_of(only));
  const auto is_in_the_way = [&](const Rule& rule) {
    return only.empty() || rule.column.empty() || std::ranges::count(only, rule.column, &catalog::Column::name) > 0;
  };
  if (!all_allowed(readable(*scope_.access.authorizer(), table, columns))) {
    scope_.access.deny("SELECT", object_of(table).path(), "this statement needs it on each column that it works on");
  }
  if (std::ranges::any_of(followed(scope_, table, scope_.access.authorizer()->rules(object_of(table), columns)),
                          is_in_the_way)) {
    scope_.access.deny("UNMASKED SELECT", object_of(table).path(),
                       "this statement would work on what a mask or a row filter hides");
  }
}

bool Policies::is_restricted(const Table& table) {
  if (!scope_.access.is_checked() || table.temporary) return false;
  const Columns columns = every_column(scope_, table);
  return !all_allowed(readable(*scope_.access.authorizer(), table, columns)) ||
         !scope_.access.authorizer()->rules(object_of(table), columns).empty();
}

bool Policies::has_rules(const Table& table) {
  return scope_.access.is_checked() && !table.temporary &&
         !scope_.access.authorizer()->rules(object_of(table), {}).empty();
}

/// Any cluster's topic of that name counts, since one cluster has many spellings.
void Policies::require_unmasked_topic(const std::string& topic, const Identity& person) {
  if (!scope_.access.is_checked()) return;
  const Access::Authorizer by = scope_.access.authorizer_for(person);
  // Ranger's masks go by columns, which a registry may have to give.
  const bool has_ranger = scope_.context.instance.access_control()->has_ranger();
  for (const Table& table : catalog::all_tables(scope_.catalog)) {
    if (is_over_topic(table, topic) &&
        !by->rules(object_of(table), has_ranger ? every_column(scope_, table) : Columns()).empty()) {
      scope_.access.deny(
          "UNMASKED SELECT", fmt::format("{}/{}", Topics::kDatabase, topic),
          fmt::format("the table `{}.{}` masks or filters this topic, so read that", table.database, table.name));
    }
  }
}

void Policies::check_again() {
  if (readings_.empty() || Clock::now() - last_check_ < std::chrono::seconds(1)) return;
  last_check_ = Clock::now();
  if (!scope_.access.is_checked()) return;
  for (const auto& [key, before] : readings_) {
    const Access::Authorizer by = scope_.access.authorizer_for(key.first);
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
    scope_.access.deny("SELECT", before.object.path(),
                       "its grants, masks or row filter changed while the statement ran");
  }
}

std::vector<std::int64_t> Policies::require_sharing() {
  if (!scope_.context.checks_grants()) return {};
  std::set<std::int64_t> ids;
  for (const Table& table : tables_read_) {
    if (!may_share(*scope_.access.authorizer(), table, every_column(scope_, table))) {
      scope_.access.deny(security::names_of(Right::Share).shown, object_of(table).path(),
                         "a view needs it on all of each table that it reads");
    }
    if (table.id != 0) ids.insert(table.id);
  }
  return {ids.begin(), ids.end()};
}

/// A table that has replaced a checked table is authorized by the definer's current rights.
void Policies::borrow(const Table& table, std::span<const security::Authorizer::Column> columns,
                      engine::Definer& definer) {
  if (!definer.user.empty() && std::ranges::count(definer.checked_tables, table.id) == 0 &&
      !may_share(*scope_.access.authorizer_for({definer.user, definer.viewer == definer.user ? definer.role : ""}),
                 table, columns)) {
    scope_.access.deny(
        "SELECT", object_of(table).path(),
        fmt::format("{}, who wrote the view or the policy that reads it, may not share it", definer.user));
  }
  definer.has_lent = true;
  ++restrictions_;
}

void Policies::borrow_path(const std::string& path, engine::Definer& definer) {
  if (!scope_.context.checks_grants() || scope_.access.is_admin()) return;
  if (!definer.user.empty() && !scope_.access.authorizer_for({definer.user})->is_in("admin")) {
    scope_.access.deny("SELECT", path,
                       fmt::format("{}, who wrote the view that reads it, is no administrator", definer.user));
  }
  definer.has_lent = true;
  ++restrictions_;
}

engine::TablePolicy Policies::policy_with(const Table& table, const std::vector<Rule>& rules,
                                          const std::string& viewer) {
  engine::TablePolicy policy{.table = table.database + "." + table.name};
  if (rules.empty()) return policy;
  policy.dialect = scope_.settings.at_start().dialect();
  policy.dialect.user = viewer;
  policy.dialect.real_user = scope_.dialect.real_user;
  policy.dialect.database = table.database;
  policy.dialect.now = scope_.dialect.now;
  for (const Rule& rule : rules) {
    try {
      policy.rules.push_back({rule.column, hiveql::parse_expression(rule.expression), rule.database,
                              std::make_shared<engine::Definer>(
                                  engine::Definer{.user = rule.author, .viewer = rule.author, .role = rule.role})});
    } catch (const Error& error) {
      scope_.access.deny("SELECT", object_of(table).path(),
                         fmt::format("a mask or a filter of it is not valid: {}", error.what()));
    }
  }
  return policy;
}

std::shared_ptr<const engine::TablePolicy> Policies::policy_for(const Table& table, const std::vector<Field>& fields,
                                                                engine::Definer* definer) {
  const bool is_for_other = definer != nullptr && definer->viewer;
  const Identity viewer =
      is_for_other ? Identity{definer->viewer.value_or(""), definer->role, !scope_.context.instance.checks_grants()}
                   : scope_.context.identity;
  if (!scope_.context.is_at_server() || viewer.user.empty() || table.temporary) return nullptr;
  const security::Object object = object_of(table);
  const Columns columns = authorizer_columns(scope_, table, fields);
  Reading unused;
  Reading& reading = is_audit_trail(table) ? unused : readings_[{viewer, object.path()}];
  reading = {object, columns, std::vector(columns.size(), Decision{true})};
  if (!scope_.access.is_checked()) return nullptr;
  if (object.is_topic && definer != nullptr) require_unmasked_topic(table.name, viewer);
  const Access::Authorizer by = scope_.access.authorizer_for(viewer);
  const std::vector<Decision> decisions = reading.decisions = readable(*by, table, columns);
  if (definer == nullptr) {
    const auto first = std::ranges::find_if(decisions, &Decision::is_allowed);
    scope_.access.note(
        {object.path(), "@table", "SELECT", "select", first != decisions.end() ? *first : decisions.at(0)});
    tables_read_.push_back(table);
  } else if (!all_allowed(decisions)) {
    borrow(table, columns, *definer);
  }

  reading.rules = by->rules(object, columns);
  const std::vector<Rule> rules = followed(scope_, table, reading.rules);
  auto policy = std::make_shared<engine::TablePolicy>(policy_with(table, rules, viewer.user));
  bool hides_values = false;
  for (const Rule& rule : rules) {
    hides_values = hides_values || !rule.column.empty();
    if (rule.column.empty()) scope_.access.note({object.path(), "@table", rule.kind, "select", rule.decision});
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
    if (by_column.contains(column)) scope_.access.note({path, "", "SELECT", "select", by_column.at(column), {column}});
    for (const Rule& rule : rules) {
      if (rule.column == column) scope_.access.note({path, "", rule.kind, "select", rule.decision, {column}});
    }
  };
  return policy;
}

void Policies::begin_reading() {
  scope_.access.record();
  has_begun_reading_ = true;
}

Error Policies::concealed(const Error& error) const {
  using enum ErrorCode;
  const auto is_among = [&](std::initializer_list<ErrorCode> codes) {
    return std::ranges::count(codes, error.code()) > 0;
  };
  if (restrictions_ == 0 || is_among({Cancelled, TimedOut, Busy, Denied, BrokerUnreachable, Conflict}) ||
      (!has_begun_reading_ && !is_among({BadRecord, CorruptReply, OffsetsDeleted}))) {
    return error;
  }
  std::string_view cause = "failed on a value, or could not read a table";
  if (error.code() == BadRecord) cause = "met a bad record";
  if (error.code() == Overflow) cause = "made a number overflow";
  if (error.code() == LimitExceeded || error.code() == OutOfMemory) cause = "went past a limit of memory or size";
  return {error.code(),
          fmt::format("the statement {}; the details are withheld, since you may not see all that it reads", cause),
          Hint{"the server's log has them, under the job " + scope_.context.job_id}};
}

bool Policies::has_ranger_rules(const Table& table) {
  return std::ranges::any_of(scope_.access.authorizer()->rules(object_of(table), every_column(scope_, table)),
                             &Rule::is_rangers);
}

void Policies::require_unmasked_topic(const std::string& topic) {
  require_unmasked_topic(topic, scope_.context.identity);
}

}  // namespace dipper::tables

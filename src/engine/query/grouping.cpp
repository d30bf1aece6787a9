// GROUP BY and grouping sets.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"
#include "engine/query/translator.h"

namespace dipper::engine {

using hiveql::Expr;
using hiveql::GroupBy;

bool Translator::has_aggregate(const Expr& expr, const Environment& environment) {
  const auto* call = expr.as<hiveql::Call>();
  bool found = call != nullptr && !call->over &&
               located(expr.position, [&] { return use_of(call->name, environment); }) == Function::Use::Aggregate;
  hiveql::for_each_child(expr, [&](const Expr& child) { found = found || has_aggregate(child, environment); });
  return found;
}

bool Translator::is_grouped(const hiveql::Select& select, const hiveql::Query& around, const Environment& environment) {
  return select.group_by || select.having ||
         std::ranges::any_of(
             select.items,
             [&](const hiveql::SelectItem& item) { return has_aggregate(item.expression, environment); }) ||
         std::ranges::any_of(around.order_by,
                             [&](const hiveql::SortKey& key) { return has_aggregate(*key.expression, environment); });
}

std::string Translator::group_by(const GroupBy& clause, const std::vector<Item>& items, const Scope& scope,
                                 Grouping& grouping) {
  constexpr std::size_t kMaxCubeKeys = 12;
  const auto key_list = [&](const std::vector<Expr>& keys) {
    std::vector<std::string> aliases;
    for (const Expr& key : keys) aliases.push_back(group_key(key, items, scope, grouping));
    return dipper::join(aliases, ", ");
  };
  const std::string keys = key_list(clause.keys);
  if (clause.kind == GroupBy::Kind::Plain) return keys.empty() ? "()" : keys;
  if (clause.kind == GroupBy::Kind::Cube && clause.keys.size() > kMaxCubeKeys) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("a CUBE takes at most {} keys", kMaxCubeKeys),
                Hint{"list the GROUPING SETS that you need"}, clause.keys[0].position);
  }
  if (clause.kind != GroupBy::Kind::Sets) {
    return fmt::format("{} ({})", clause.kind == GroupBy::Kind::Cube ? "CUBE" : "ROLLUP", keys);
  }

  std::vector<std::string> sets;
  // As in Hive, a set that is listed twice counts once.
  std::set<std::set<std::string>> seen;
  std::set<std::string> in_a_set;
  for (const std::vector<Expr>& set : clause.sets) {
    std::set<std::string> aliases;
    for (const Expr& key : set) aliases.insert(group_key(key, items, scope, grouping));
    in_a_set.insert(aliases.begin(), aliases.end());
    if (seen.insert(aliases).second) sets.push_back(fmt::format("({})", fmt::join(aliases, ", ")));
  }
  // DuckDB refuses a key that is in no set. In Hive it is always NULL.
  for (std::size_t index = 0; index < grouping.keys.size(); ++index) {
    Grouping::Key& key = grouping.keys[index];
    if (in_a_set.contains(key.alias)) continue;
    grouping.items[index] = fmt::format("{} AS {}", null_of(key.value.type).sql, std::exchange(key.alias, ""));
  }
  return fmt::format("GROUPING SETS ({})", fmt::join(sets, ", "));
}

/// Adds a key unless it is there, and returns its name.
std::string Translator::group_key(const Expr& expr, const std::vector<Item>& items, const Scope& scope,
                                  Grouping& grouping) {
  Term term = scope.term(expr);
  if (const auto* literal = expr.as<hiveql::Literal>();
      literal != nullptr && literal->kind == Kind::Int && dialect_.group_by_position) {
    const std::size_t position = std::stoul(literal->text);
    if (position < 1 || position > items.size()) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("there is no column {} to group by", position),
                  expr.position);
    }
    term = items[position - 1].term;
  } else if (const auto* name = expr.as<hiveql::Name>(); name != nullptr && term.column == nullptr) {
    if (const auto item = std::ranges::find(items, name->name, &Item::name); item != items.end() && item->has_alias) {
      term = item->term;
    }
  }
  if (const Grouping::Key* known = Scope{scope.environment, scope.columns, &grouping}.find_key(term)) {
    return known->alias;
  }

  const Typed value = evaluate(term, scope);
  std::string alias = fmt::format("{}_key{}_", grouping.table, grouping.keys.size());
  grouping.items.push_back(fmt::format("{} AS {}", value.sql, alias));
  grouping.keys.push_back({term, {grouping.table + "." + alias, value.type}, alias});
  return alias;
}

Typed Translator::grouping_bits(const hiveql::Call& call, const Scope& scope) {
  constexpr std::size_t kMaxBits = 63;
  std::vector<const Grouping::Key*> keys;
  for (const Expr& argument : call.arguments) {
    if (keys.emplace_back(scope.find_key(scope.term(argument))) != nullptr) continue;
    throw Error(ErrorCode::InvalidArgument, "grouping takes only keys of GROUP BY", argument.position);
  }
  if (call.name == "grouping__id" && scope.grouping != nullptr) {
    for (const Grouping::Key& key : scope.grouping->keys) keys.push_back(&key);
  }
  if (keys.empty() || keys.size() > kMaxBits || scope.grouping->table.empty()) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("{} needs from 1 to {} keys of a GROUP BY", call.name, kMaxBits));
  }
  std::string bits = "CAST(0 AS bigint)";
  for (const Grouping::Key* key : keys) {
    bits = fmt::format("({} * 2 + {})", bits, key->alias.empty() ? "1" : "GROUPING(" + key->alias + ")");
  }
  return {scope.grouping->add_aggregate(bits), Kind::BigInt};
}

}  // namespace dipper::engine

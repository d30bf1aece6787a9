#include "engine/query/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/overloaded.h"
#include "common/strings/text.h"

namespace dipper::engine {
namespace {

using hiveql::Expr;

const Column* find_in(const std::vector<Column>& columns, const std::string* table, const std::string& name,
                      Position position, bool spare = false) {
  const Column* found = nullptr;
  for (const Column& column : columns) {
    if (column.name != name || (column.reach == Column::Reach::Spare) != spare) continue;
    if (table != nullptr ? column.table != *table || column.reach == Column::Reach::Merged
                         : column.reach == Column::Reach::ByTable) {
      continue;
    }
    if (found != nullptr && found->value.sql != column.value.sql) {
      const bool can_qualify = found->table != column.table;
      throw Error(ErrorCode::UnknownName, fmt::format("the column `{}` is ambiguous", name),
                  Hint{can_qualify ? fmt::format("write {}.{} or {}.{}", found->table, name, column.table, name)
                                   : "give the columns different aliases"},
                  position);
    }
    found = &column;
  }
  return found != nullptr || spare ? found : find_in(columns, table, name, position, true);
}

/// Whether two nodes are alike apart from the expressions under them.
bool same_shape(const Expr& left, const Expr& right) {
  using namespace hiveql;  // NOLINT(google-build-using-namespace)
  return std::visit(Overloaded{[](const Member& a, const Member& b) { return a.name == b.name; },
                               [](const Cast& a, const Cast& b) { return a.type == b.type && a.format == b.format; },
                               [](const Interval& a, const Interval& b) { return a.unit == b.unit; },
                               [](const Case& a, const Case& b) {
                                 return a.branches.size() == b.branches.size() && !a.operand == !b.operand;
                               },
                               [](const Call& a, const Call& b) {
                                 return a.name == b.name && a.distinct == b.distinct &&
                                        a.ignore_nulls == b.ignore_nulls && a.arguments.size() == b.arguments.size() &&
                                        a.within_group == b.within_group && a.over == b.over;
                               },
                               [&](const auto& /*a*/, const auto& /*b*/) { return left == right; }},
                    left.node, right.node);
}

std::vector<const Expr*> children(const Expr& expr) {
  std::vector<const Expr*> found;
  hiveql::for_each_child(expr, [&](const Expr& child) { found.push_back(&child); });
  return found;
}

}  // namespace

std::string Grouping::add_aggregate(const std::string& sql) {
  const std::string prefix = sql + " AS a";
  const auto index =
      std::ranges::find_if(items, [&](const std::string& item) { return item.starts_with(prefix); }) - items.begin();
  if (index == std::ssize(items)) items.push_back(prefix + std::to_string(index));
  return fmt::format("{}.a{}", table, index);
}

const Column* Scope::find(const Expr& expr) const {
  if (const auto* name = expr.as<hiveql::Name>()) return find_in(columns, nullptr, name->name, expr.position);
  const auto* member = expr.as<hiveql::Member>();
  const auto* table = member != nullptr ? member->object->as<hiveql::Name>() : nullptr;
  return table != nullptr ? find_in(columns, &table->name, member->name, expr.position) : nullptr;
}

const Column* Scope::find_alias(const Expr& expr) const {
  const auto* name = expr.as<hiveql::Name>();
  return name != nullptr && aliases != nullptr ? find_in(*aliases, nullptr, name->name, expr.position) : nullptr;
}

bool Scope::same(const Term& left, const Term& right) const {
  if (left.column != nullptr || right.column != nullptr) {
    return left.column != nullptr && right.column != nullptr && left.column->value.sql == right.column->value.sql;
  }
  return same_shape(*left.expr, *right.expr) &&
         std::ranges::equal(children(*left.expr), children(*right.expr),
                            [&](const Expr* a, const Expr* b) { return same(term(*a), term(*b)); });
}

const Grouping::Key* Scope::find_key(const Term& term) const {
  if (grouping == nullptr) return nullptr;
  const auto found =
      std::ranges::find_if(grouping->keys, [&](const Grouping::Key& key) { return same(key.term, term); });
  return found == grouping->keys.end() ? nullptr : &*found;
}

Typed Scope::read(const Column& column) const {
  if (grouping == nullptr) return column.read();
  if (const Grouping::Key* key = find_key({nullptr, &column})) return key->value;
  if (grouping->table.empty()) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("SELECT DISTINCT cannot be ordered by `{}`, which it does not select", column.name));
  }
  throw Error(ErrorCode::InvalidArgument, fmt::format("the column `{}` is neither grouped nor aggregated", column.name),
              Hint{"add it to GROUP BY, or put it in an aggregate such as max"});
}

}  // namespace dipper::engine

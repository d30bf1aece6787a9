// Masks and row filters, as a subquery around a table.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/functions/conversion.h"
#include "engine/query/translator.h"

namespace dipper::engine {

Relation Translator::with_policy(const Relation& relation, const TablePolicy& policy) {
  const Nested nested(*this, Nested::kQuery);
  std::vector<std::string> filters;
  const Rows rows = rows_of(relation, policy.table.substr(policy.table.find('.') + 1));
  std::vector<Column> shown = rows.columns;
  for (const TablePolicy::Rule& rule : policy.rules) {
    const std::string what =
        rule.column.empty() ? "row filter of " + policy.table : fmt::format("mask of {}.{}", policy.table, rule.column);
    within_definition(what, [&] {
      if (rule.column.empty()) return filters.push_back(rule_value(policy, rule, rows.columns, Kind::Boolean).sql);
      const auto masked = std::ranges::find(shown, rule.column, &Column::name);
      if (masked == shown.end()) {
        throw Error(ErrorCode::UnknownName, "the column is gone, so the table cannot be read",
                    Hint{"its owner must restore the column, or drop the mask"});
      }
      std::vector<Column> seen = rows.columns;
      seen[masked - shown.begin()] = *masked;
      masked->value = rule_value(policy, rule, seen, masked->value.type);
    });
  }
  std::vector<std::string> items;
  for (const Column& column : shown) {
    const Typed value = policy.blanks.contains(column.name) ? null_of(column.value.type) : column.value;
    items.push_back(fmt::format("{} AS c{}", value.sql, items.size()));
  }
  Relation result{fmt::format("SELECT {} FROM {}", dipper::join(items, ", "), rows.sql), relation.columns};
  if (filters.empty()) return result;
  result.sql += " WHERE " + dipper::join(filters, " AND ");
  return behind_barrier(std::move(result));
}

Relation Translator::behind_barrier(Relation relation) {
  relation.sql = fmt::format("SELECT * FROM ({}) LIMIT {}", relation.sql, kBarrierLimit);
  return relation;
}

Typed Translator::rule_value(const TablePolicy& policy, const TablePolicy::Rule& rule,
                             const std::vector<Column>& columns, const Type& type) {
  const Nested nested(*this, Nested::kQuery, "policy of " + policy.table);
  Typed value;
  translate_apart(names_, policy.dialect, [&](Translator& inner) {
    inner.definer_ = rule.definer.get();
    value = inner.expression(rule.expression, {{rule.database}, columns});
  });
  if (type.kind == Kind::Boolean ? value.type.kind == type.kind || value.type.is_void()
                                 : can_convert(value.type, type)) {
    return convert(std::move(value), type, policy.dialect);
  }
  throw Error(ErrorCode::WrongType, fmt::format("it gives {}, not {}", value.type.name(), type.name()));
}

void Translator::translate_apart(Names& names, const Dialect& dialect, const std::function<void(Translator&)>& step) {
  Translator inner(names, dialect);
  const auto exchange_state = [&] {
    std::swap(inner.result_, result_);
    std::swap(inner.outermost_, outermost_);
    std::swap(inner.table_count_, table_count_);
    std::swap(inner.tables_read_, tables_read_);
  };
  inner.depth_ = depth_;
  inner.expanding_ = expanding_;
  exchange_state();
  step(inner);
  exchange_state();
}

}  // namespace dipper::engine

// INSERT, UPDATE, DELETE and MERGE, the source of APPLY CHANGES, and the FROM clause that several INSERTs share.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/functions/registry.h"
#include "engine/query/translator.h"
#include "iceberg/table_scan.h"
#include "iceberg/values.h"

namespace dipper::engine {
namespace {

using hiveql::Merge;
using Action = Merge::Clause::Action;

/// Whether working it out twice for a row is sure to give the same value.
bool is_repeatable(const hiveql::Expr& expr) {
  const auto* call = expr.as<hiveql::Call>();
  const Function* function = call != nullptr ? find_function(call->name) : nullptr;
  bool repeatable = expr.as<hiveql::Subquery>() == nullptr &&
                    (call == nullptr || (function != nullptr && function->use != Function::Use::Volatile));
  hiveql::for_each_child(expr, [&](const hiveql::Expr& child) { repeatable = repeatable && is_repeatable(child); });
  return repeatable;
}

/// What a new row has in a column that it gives no value.
Typed default_in(const lake::Table& table, std::size_t column, const Type& type) {
  const iceberg::TableScan* scan = iceberg::TableScan::of(table);
  return scan == nullptr ? null_of(type) : constant(iceberg::write_default(scan->schema().fields[column]), type);
}

std::string shared_column(std::size_t index) { return fmt::format("shared{}_", index); }

}  // namespace

Relation Translator::inserted(const hiveql::Query& query, const ColumnMapping& mapping) {
  std::vector<Type> wanted;
  for (const std::size_t column : mapping.given) wanted.push_back(mapping.columns[column].type);
  const Relation rows = this->query(query, {dialect_.database}, wanted);
  if (rows.columns.size() != wanted.size()) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the INSERT fills {} columns, but its query gives {}", wanted.size(), rows.columns.size()),
                Hint{fmt::format("give a value for each, up to `{}`, or list the columns after the table's name",
                                 mapping.columns[mapping.given.back()].name)});
  }
  return project(rows, [&](std::vector<Typed> given) {
    std::vector<Typed> values;
    for (const Field& column : mapping.columns) values.push_back(null_of(column.type));
    for (const auto& [column, value] : mapping.fixed) values[column] = constant(value, mapping.columns[column].type);
    for (std::size_t index = 0; index < given.size(); ++index) {
      values[mapping.given[index]] = stored_in(mapping.columns[mapping.given[index]], given[index], dialect_);
    }
    return values;
  });
}

Relation Translator::changes(const Merge& merge, const std::shared_ptr<const lake::Table>& target) {
  Environment environment{dialect_.database};
  const CommonTables common = common_tables(merge.with, environment);
  const std::vector<Field> columns = target->layout().all_columns();
  Rows rows = rows_of(numbered_rows(target), merge.alias.empty() ? merge.table.name : merge.alias);
  const std::size_t file = columns.size() + 1;
  const std::size_t row = columns.size() + 2;
  const std::size_t own_count = rows.columns.size();
  for (Column& column : std::span(rows.columns).subspan(columns.size())) column.reach = Column::Reach::ByName;

  if (merge.source) {
    Rows source = this->source(*merge.source, environment, false);
    check_distinct_tables(rows, source, merge.source->position);
    std::ranges::move(source.columns, std::back_inserter(rows.columns));
    const bool inserts = std::ranges::count(merge.clauses, Action::Insert, &Merge::Clause::action) > 0;
    rows.sql = fmt::format("{} {} JOIN {} ON {}", source.sql, inserts ? "LEFT" : "INNER", rows.sql,
                           condition(*merge.condition, {environment, rows.columns}).sql);
  } else if (merge.condition) {
    wrap(rows, "", "WHERE " + condition(*merge.condition, {environment, rows.columns}).sql);
  }

  // A row that is not matched has only the source's columns.
  const auto visible = [&](const Merge::Clause& clause) {
    return std::vector(rows.columns.begin() + (clause.action == Action::Insert ? own_count : 0), rows.columns.end());
  };
  std::string choice = "CASE";
  for (const Merge::Clause& clause : merge.clauses) {
    choice += fmt::format(" WHEN {} IS {}NULL AND {} THEN {}", rows.columns[row].value.sql,
                          clause.action == Action::Insert ? "" : "NOT ",
                          clause.condition ? condition(*clause.condition, {environment, visible(clause)}).sql : "TRUE",
                          &clause - merge.clauses.data());
  }
  const std::string chosen = wrap(rows, choice + " END AS clause", "") + ".clause";

  std::vector<std::string> items{rows.columns[file].value.sql, rows.columns[row].value.sql};
  items.resize(items.size() + 1 + columns.size(), "CASE " + chosen);
  for (const Merge::Clause& clause : merge.clauses) {
    std::vector<Typed> values;
    for (const Field& column : columns) {
      const std::size_t index = values.size();
      values.push_back(clause.action == Action::Update ? rows.columns[index].value
                                                       : default_in(*target, index, column.type));
    }
    if (clause.action != Action::Delete) {
      located(clause.position, [&] { assign(clause, columns, {environment, visible(clause)}, values); });
    }
    const std::string when = fmt::format(" WHEN {} THEN ", &clause - merge.clauses.data());
    items[2] += when + (clause.action == Action::Delete ? "FALSE" : "TRUE");
    for (std::size_t column = 0; column < columns.size(); ++column) items[3 + column] += when + values[column].sql;
  }
  for (std::size_t index = 0; index < items.size(); ++index) {
    items[index] += fmt::format("{} AS c{}", index < 2 ? "" : " END", index);
  }
  // A matched row that no clause takes still counts as a match.
  const std::string sql = fmt::format("SELECT {} FROM {} WHERE {} IS NOT NULL OR {} IS NOT NULL",
                                      dipper::join(items, ", "), rows.sql, chosen, rows.columns[row].value.sql);
  return {common.before(sql)};
}

void Translator::assign(const Merge::Clause& clause, const std::vector<Field>& columns, const Scope& scope,
                        std::vector<Typed>& values) {
  const std::vector<std::size_t> filled = columns_named(clause.columns, columns, columns.size());
  if (filled.size() != clause.values.size()) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the INSERT fills {} columns, but has {} values", filled.size(), clause.values.size()),
                Hint{"give a value for each, or list the columns after INSERT"});
  }
  for (std::size_t index = 0; index < filled.size(); ++index) {
    const hiveql::Expr& value = clause.values[index];
    values[filled[index]] =
        located(value.position, [&] { return stored_in(columns[filled[index]], expression(value, scope), dialect_); });
  }
}

Relation Translator::rewritten(const std::shared_ptr<const lake::Table>& touched, std::int64_t changes) {
  Relation result{.columns = touched->layout().all_columns()};
  const std::size_t count = result.columns.size();
  std::vector<std::string> kept;
  std::vector<std::string> added;
  for (std::size_t column = 0; column < count; ++column) {
    kept.push_back(fmt::format("old.c{}", column));
    added.push_back(fmt::format("c{}", column + 3));
  }
  result.sql = fmt::format(
      "SELECT {0} FROM ({1}) old ANTI JOIN (SELECT c0, c1 FROM {2} WHERE c2 IS NOT NULL) changed "
      "ON old.c{3} = changed.c0 AND old.c{4} = changed.c1 UNION ALL SELECT {5} FROM {2} WHERE c2",
      dipper::join(kept, ", "), numbered_rows(touched).sql, held_rows_name(changes), count + 1, count + 2,
      dipper::join(added, ", "));
  return result;
}

Relation Translator::events(const hiveql::ApplyChanges& apply, const std::vector<std::string>& only) {
  const Environment environment{dialect_.database};
  const Rows rows = source(apply.source, environment, false);
  const Scope scope{environment, rows.columns};
  std::vector<Column> chosen = only.empty() ? rows.columns : std::vector<Column>();
  for (const std::string& name : only) {
    chosen.push_back({"", name, expression({hiveql::Name{name}, apply.source.position}, scope)});
  }
  chosen.push_back({.value = {fmt::format("coalesce({}, FALSE)",
                                          apply.delete_when ? condition(*apply.delete_when, scope).sql : "NULL"),
                              Kind::Boolean}});
  Relation result;
  std::vector<std::string> items;
  for (const Column& column : chosen) {
    items.push_back(fmt::format("{} AS c{}", column.value.sql, items.size()));
    result.columns.push_back({column.name, column.value.type});
  }
  result.sql = fmt::format("SELECT {} FROM {}", dipper::join(items, ", "), rows.sql);
  return result;
}

Relation Translator::shared_rows(std::span<const hiveql::Query* const> branches, const SharedRows& shared) {
  Environment environment{dialect_.database};
  const CommonTables common = common_tables(branches[0]->with, environment);
  const Rows rows = from(*shared.from, environment, false, true);
  std::vector<std::string> items{"TRUE AS present"};
  for (const std::size_t used : shared.used) {
    items.push_back(rows.columns[used].value.sql + " AS " + shared_column(used));
  }
  // A row that no branch wants is left out, so that their filters prune the scans.
  std::vector<std::string> wanted;
  for (const hiveql::Query* branch : branches) {
    const hiveql::Box<hiveql::Expr>& where = std::get<hiveql::Box<hiveql::Select>>(branch->first)->where;
    wanted.push_back(where && is_repeatable(*where) ? condition(*where, {environment, rows.columns}).sql : "TRUE");
  }
  return {common.before(
      fmt::format("SELECT {} FROM {} WHERE {}", dipper::join(items, ", "), rows.sql, dipper::join(wanted, " OR ")))};
}

Rows Translator::held_instead(Rows rows) {
  const std::string table = new_table_name();
  rows = {fmt::format("{} {}", held_rows_name(shared_->id), table), std::move(rows.columns)};
  for (std::size_t index = 0; index < rows.columns.size(); ++index) {
    rows.columns[index].value = {table + "." + shared_column(index), rows.columns[index].value.type};
  }
  shared_width_ = rows.columns.size();
  return rows;
}

void Translator::note_shared_columns(const std::string& sql) {
  for (std::size_t index = 0; index < shared_width_; ++index) {
    if (sql.find("." + shared_column(index)) != std::string::npos) shared_->used.insert(index);
  }
}

}  // namespace dipper::engine

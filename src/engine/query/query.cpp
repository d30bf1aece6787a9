// Whole queries: WITH, VALUES and set operations.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/overloaded.h"
#include "common/strings/text.h"
#include "engine/functions/conversion.h"
#include "engine/query/translator.h"
#include "engine/typing/common_type.h"

namespace dipper::engine {
namespace {

constexpr int kMaxDepth = 2500;
constexpr std::size_t kMaxSqlBytes = std::size_t{32} << 20;

/// A column, as far as typing goes.
Typed operand_of(const Relation& relation, std::size_t index) {
  const std::optional<Value> literal = index < relation.literals.size() ? relation.literals[index] : std::nullopt;
  return {{}, relation.columns[index].type, literal, literal.has_value()};
}

std::string column_list(std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(fmt::format("c{}", names.size()));
  return join(names, ", ");
}

}  // namespace

Translator::Nested::Nested(Translator& translator, int weight, const std::string& expanding)
    : translator_(translator), weight_(weight), expanding_before_(translator.expanding_.size()) {
  if (translator.depth_ + weight > kMaxDepth) {
    throw Error(ErrorCode::LimitExceeded, "the query is nested too deeply, counting its views and macros",
                Hint{"store a part of it in a temporary table"});
  }
  if (std::ranges::count(translator.expanding_, expanding) > 0) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the {} refers to itself", expanding));
  }
  if (!expanding.empty()) translator.expanding_.push_back(expanding);
  translator.depth_ += weight;
}

Translator::Nested::~Nested() {
  translator_.depth_ -= weight_;
  translator_.expanding_.resize(expanding_before_);
}

void Translator::check_size(std::size_t sql_bytes) {
  if (sql_bytes <= kMaxSqlBytes) return;
  throw Error(ErrorCode::LimitExceeded, "the query is too large once its views, macros and aliases are expanded",
              Hint{"store a part of it in a temporary table"});
}

Translator::CommonTables Translator::common_tables(const std::vector<hiveql::CommonTable>& with,
                                                   Environment& environment) {
  CommonTables common;
  for (const hiveql::CommonTable& table : with) {
    const Shape before = std::exchange(shape_, {});
    Relation relation = query(*table.query, environment);
    const Shape shape = std::exchange(shape_, before);
    if (table.column_aliases.size() > relation.columns.size()) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` names more columns than its query has", table.name),
                  table.position);
    }
    for (std::size_t index = 0; index < table.column_aliases.size(); ++index) {
      relation.columns[index].name = table.column_aliases[index];
    }
    const std::string name = new_table_name();
    (shape.reads_outside(environment) ? common : outermost_)
        .definitions.push_back(fmt::format("{} AS ({})", name, std::exchange(relation.sql, name)));
    environment.common_tables =
        &common.tables.emplace_back(table.name, std::move(relation), shape, environment.common_tables);
  }
  return common;
}

std::string Translator::CommonTables::before(std::string sql) const {
  if (definitions.empty()) return sql;
  return fmt::format("WITH {} SELECT * FROM ({})", dipper::join(definitions, ", "), sql);
}

Relation Translator::bounded(const Environment& environment, const std::function<Relation()>& translate) {
  constexpr int kMostDoublings = 8;
  const Shape before = std::exchange(shape_, {});
  Relation result = translate();
  if (shape_.doublings >= kMostDoublings && !shape_.reads_outside(environment) && !result.sorted) {
    const std::string name = new_table_name();
    outermost_.definitions.push_back(fmt::format("{} AS MATERIALIZED ({})", name, result.sql));
    result.sql = "SELECT * FROM " + name;
    shape_ = {};
  }
  shape_.add(before);
  return result;
}

Relation Translator::query(const hiveql::Query& query, const Environment& outer, const std::vector<Type>& wanted) {
  const Nested nested(*this, Nested::kQuery);
  return bounded(outer, [&] { return query_with_clauses(query, outer, wanted); });
}

Relation Translator::query_with_clauses(const hiveql::Query& query, const Environment& outer,
                                        const std::vector<Type>& wanted) {
  Environment environment = outer;
  const CommonTables common = common_tables(query.with, environment);
  Relation result;
  if (const auto* only = std::get_if<hiveql::Box<hiveql::Select>>(&query.first);
      only != nullptr && query.rest.empty()) {
    result = select(**only, query, environment);
  } else {
    result = query.rest.empty() ? term(query.first, environment, wanted) : set_operations(query, environment);
    if (!query.order_by.empty() || query.limit) {
      std::vector<std::string> headings = result.headings;
      result = select_from(rows_of(result, ""), {.items = {{hiveql::Expr{hiveql::Star{}}}}}, query, environment);
      result.headings = std::move(headings);
    }
  }
  result.sql = common.before(std::move(result.sql));
  check_size(result.sql.size());
  return result;
}

Relation Translator::term(const hiveql::Term& term, const Environment& environment, const std::vector<Type>& wanted) {
  const auto of_select = [&](const hiveql::Box<hiveql::Select>& inner) {
    return bounded(environment, [&] { return select(*inner, {}, environment); });
  };
  return std::visit(
      Overloaded{of_select, [&](const hiveql::Box<hiveql::Query>& inner) { return query(*inner, environment, wanted); },
                 [&](const hiveql::Values& rows) { return values(rows, environment, wanted); }},
      term);
}

Relation Translator::values(const hiveql::Values& values, const Environment& environment, std::vector<Type> types) {
  const std::vector<Column> no_columns;
  std::vector<std::vector<Typed>> columns(values.rows[0].size());
  for (const std::vector<hiveql::Expr>& row : values.rows) {
    if (row.size() != columns.size()) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("this row has {} values, and the first has {}", row.size(), columns.size()),
                  row[0].position);
    }
    for (std::size_t index = 0; index < row.size(); ++index) {
      columns[index].push_back(expression(row[index], {environment, no_columns}));
    }
  }
  if (types.size() != columns.size()) types.clear();

  Relation result;
  std::vector<std::string> rows(values.rows.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (index == types.size()) {
      types.push_back(located(values.rows[0][index].position, [&] { return meet(columns[index]); }));
    }
    result.columns.push_back({fmt::format("col{}", index + 1), types[index]});
    result.headings.push_back(result.columns.back().name);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] += index > 0 ? ", " : "";
      rows[row] += located(values.rows[row][index].position, [&] {
                     return convert(std::move(columns[index][row]), types[index], dialect_);
                   }).sql;
    }
  }
  result.sql = fmt::format("SELECT * FROM (VALUES ({})) {}({})", dipper::join(rows, "), ("), new_table_name(),
                           column_list(columns.size()));
  return result;
}

Relation Translator::set_operations(const hiveql::Query& query, const Environment& environment) {
  std::vector<Relation> sides{term(query.first, environment, {})};
  std::vector<Type> types = types_of(sides[0].columns);
  for (const hiveql::SetOperation& operation : query.rest) {
    const std::vector<Field>& columns = sides.emplace_back(term(operation.right, environment, {})).columns;
    if (columns.size() != types.size()) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("the left side has {} columns and the right has {}", types.size(), columns.size()),
                  operation.position);
    }
    for (std::size_t index = 0; index < types.size(); ++index) {
      types[index] = located(operation.position, [&] {
        const Typed so_far = sides.size() == 2 ? operand_of(sides[0], index) : Typed{{}, types[index]};
        return meet_narrowly(std::array{so_far, operand_of(sides.back(), index)}, union_type);
      });
    }
  }

  Relation result = converted(sides[0], types);
  result.sql = "(" + result.sql + ")";
  result.sorted = false;
  result.literals.clear();
  for (std::size_t index = 0; index < query.rest.size(); ++index) {
    const hiveql::SetOperation& operation = query.rest[index];
    // In DuckDB INTERSECT binds tighter than the others.
    if (operation.kind == hiveql::SetOperation::Kind::Intersect) result.sql = "(" + result.sql + ")";
    result.sql += fmt::format(" {}{} ({})",
                              std::array{"UNION", "INTERSECT", "EXCEPT"}.at(static_cast<std::size_t>(operation.kind)),
                              operation.all ? " ALL" : "", converted(sides[index + 1], types).sql);
    check_size(result.sql.size());
  }
  return result;
}

Relation Translator::converted(const Relation& relation, const std::vector<Type>& types) {
  if (types == types_of(relation.columns)) return relation;
  return project(relation, [&](std::vector<Typed> columns) {
    for (std::size_t index = 0; index < types.size(); ++index) {
      columns[index] = convert(columns[index], types[index], dialect_);
    }
    return columns;
  });
}

Relation Translator::project(const Relation& relation,
                             const std::function<std::vector<Typed>(std::vector<Typed>)>& items) {
  const Rows rows = rows_of(relation, "");
  std::vector<Typed> columns;
  for (const Column& column : rows.columns) columns.push_back(column.value);
  columns = items(std::move(columns));

  Relation result{{}, relation.columns, relation.headings, relation.sorted};
  result.columns.resize(columns.size());
  result.headings.resize(columns.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    result.columns[index].type = columns[index].type;
    columns[index].sql += fmt::format(" AS c{}", index);
  }
  result.sql = fmt::format("SELECT {} FROM {}", sql_list(columns), rows.sql);
  return result;
}

Translation Translator::finish(Relation relation) {
  result_.sql = outermost_.before(std::move(relation.sql));
  check_size(result_.sql.size());
  note_shared_columns(result_.sql);
  result_.columns = std::move(relation.columns);
  result_.headings = std::move(relation.headings);
  return std::move(result_);
}

}  // namespace dipper::engine

#pragma once

#include <duckdb/parser/sql_statement.hpp>
#include <duckdb/planner/expression.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Tells the constants that a translated query compares with from the rest of its SQL.
namespace dipper::engine::duck {

/// A string or a whole number in a query's SQL.
struct Literal {
  std::size_t offset = 0;
  /// Without quotes. Points into the SQL.
  std::string_view text;
};

/// A query's SQL, taken apart into its literals and what stands between them.
struct Outline {
  explicit Outline(std::string_view sql);

  /// The same for two queries that differ only in their literals.
  std::string shape;
  std::vector<Literal> literals;
};

/// A parsed query, in which a parameter stands for each literal that a WHERE clause compares with.
struct OpenQuery {
  OpenQuery(const std::string& sql, const Outline& outline);

  /// Null unless the query has parameters, and has no clauses but SELECT, FROM one table, WHERE and LIMIT.
  duckdb::unique_ptr<duckdb::SQLStatement> statement;
  /// For each of the outline's literals. Empty if `statement` is null.
  std::vector<bool> is_parameter;
};

/// A copy of an expression from an OpenQuery's plan, with constants in place of the parameters.
duckdb::unique_ptr<duckdb::Expression> with_literals(duckdb::ClientContext& client,
                                                     const duckdb::Expression& expression,
                                                     std::span<const Literal> literals);

}  // namespace dipper::engine::duck

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/typing/typed.h"
#include "hiveql/query.h"

namespace dipper::engine {

/// A value that a name can stand for.
struct Column {
  enum class Reach : std::uint8_t {
    Everywhere,
    /// `*` leaves it out.
    ByName,
    /// A short name for a topic's metadata. `*` leaves it out, and any other column of that name hides it.
    Spare,
    /// Stands for both sides of a USING column. It has no table's name.
    Merged,
    /// One side of a USING column. It needs its table's name.
    ByTable,
  };

  std::string table;
  std::string name;
  Typed value;
  Reach reach = Reach::Everywhere;
  /// Whether its table's columns are those that a sample of a topic showed.
  bool is_sampled = false;
  /// Checks the reader's right to it. It may be null.
  std::function<void()> on_read;

  /// Throws Denied.
  [[nodiscard]] const Typed& read() const {
    if (on_read) on_read();
    return value;
  }
};

/// A SELECT statement whose columns are named c0, c1 and so on.
struct Relation {
  std::string sql;
  std::vector<Field> columns;
  std::vector<std::string> headings;
  bool sorted = false;
  /// For each column of a plain SELECT, its value if it is written as a constant.
  std::vector<std::optional<Value>> literals;
};

/// A FROM clause, which is empty if the query has none.
struct Rows {
  std::string sql;
  std::vector<Column> columns;
  /// Numbers the rows of a sorted subquery, if an aggregate needs their order.
  std::string ordinal;
};

struct Scope;

/// What a query inherits from those around it. The pointers lead outwards, and may be null.
struct Environment {
  struct CommonTable {
    std::string name;
    /// Its `sql` is DuckDB's name for it.
    Relation relation;
    const CommonTable* earlier = nullptr;
  };

  std::string database;
  const CommonTable* common_tables = nullptr;
  const Scope* outer = nullptr;
};

/// An expression as written, or a column that `*` or a plain name gave, or both.
struct Term {
  const hiveql::Expr* expr = nullptr;
  const Column* column = nullptr;
};

/// A grouped SELECT is two: the inner computes keys and aggregates, and the outer everything else from those.
struct Grouping {
  struct Key {
    Term term;
    /// How the outer SELECT reads it, and the inner one's name for it.
    Typed value;
    std::string alias;
  };

  std::vector<Key> keys;
  /// The outer SELECT's name for the inner.
  std::string table;
  /// The inner SELECT's items.
  std::vector<std::string> items;
  std::string ordinal;

  /// Adds an aggregate to the inner SELECT unless it is there, and returns the outer one's reference to it.
  std::string add_aggregate(const std::string& sql);
};

/// The names that an expression can see, and what it may hold. The pointers may be null.
struct Scope {
  const Environment& environment;
  const std::vector<Column>& columns;
  /// If set, a column can be used only through a key or an aggregate.
  Grouping* grouping = nullptr;
  /// Set where window functions are allowed.
  const std::vector<hiveql::NamedWindow>* windows = nullptr;
  /// The select list, where its aliases are visible.
  const std::vector<Column>* aliases = nullptr;
  bool aliases_first = false;

  /// The column of this scope's own rows that the expression names, if it names one. Throws if it names several.
  [[nodiscard]] const Column* find(const hiveql::Expr& expr) const;
  [[nodiscard]] const Column* find_alias(const hiveql::Expr& expr) const;
  [[nodiscard]] Term term(const hiveql::Expr& expr) const { return {&expr, find(expr)}; }
  /// Whether two terms are written alike, apart from how they qualify columns.
  [[nodiscard]] bool same(const Term& left, const Term& right) const;
  [[nodiscard]] const Grouping::Key* find_key(const Term& term) const;
  /// A column of this scope as its expressions see it. Throws if grouping hides it.
  [[nodiscard]] Typed read(const Column& column) const;
  /// The same names, for an aggregate's arguments.
  [[nodiscard]] Scope ungrouped() const { return {environment, columns}; }
};

}  // namespace dipper::engine

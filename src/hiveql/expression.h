#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/error.h"
#include "common/types/type.h"
#include "hiveql/box.h"

/// The syntax tree. Names in it are in lower case, and nothing in it has been looked up.
namespace dipper::hiveql {

struct Expr;
struct Query;

/// A constant. `text` has no quotes, escapes or type suffix, and is known to be valid only for numbers.
struct Literal {
  Kind kind = Kind::Void;
  std::string text;
  bool operator==(const Literal&) const = default;
};

struct Name {
  std::string name;
  bool operator==(const Name&) const = default;
};

/// `object.name`: a table's column or a struct's field.
struct Member {
  Box<Expr> object;
  std::string name;
  bool operator==(const Member&) const = default;
};

/// `*` or `table.*`.
struct Star {
  std::string table;
  bool operator==(const Star&) const = default;
};

struct SortKey {
  Box<Expr> expression;
  bool descending = false;
  std::optional<bool> nulls_first;
  bool operator==(const SortKey&) const = default;
};

struct FrameBound {
  enum class Side : std::uint8_t { Preceding, Current, Following };
  Side side = Side::Current;
  /// Empty for UNBOUNDED.
  std::optional<std::int64_t> distance;
  bool operator==(const FrameBound&) const = default;
};

struct Frame {
  /// ROWS, not RANGE.
  bool rows = false;
  FrameBound start;
  FrameBound end;
  bool operator==(const Frame&) const = default;
};

struct Window {
  /// A named window that supplies whatever this one leaves out.
  std::string base;
  std::vector<Box<Expr>> partition_by;
  std::vector<SortKey> order_by;
  std::optional<Frame> frame;
  bool operator==(const Window&) const = default;
};

/// A function call. As in Hive, operators are functions too: `+`, `between`, `in`, `isnull`, `index` and so on.
/// A chain of AND, OR or `||` is one call.
struct Call {
  std::string name;
  std::vector<Expr> arguments;
  bool distinct = false;
  bool ignore_nulls = false;
  Box<Expr> filter;
  std::vector<SortKey> within_group;
  Box<Window> over;
  bool operator==(const Call&) const;
};

struct Cast {
  Box<Expr> operand;
  Type type;
  std::optional<std::string> format;
  bool operator==(const Cast&) const = default;
};

struct Case {
  struct Branch {
    Box<Expr> when;
    Box<Expr> then;
    bool operator==(const Branch&) const = default;
  };
  Box<Expr> operand;
  std::vector<Branch> branches;
  Box<Expr> otherwise;
  bool operator==(const Case&) const = default;
};

struct Interval {
  enum class Unit : std::uint8_t { Year, Month, Day, Hour, Minute, Second, YearToMonth, DayToSecond };
  Box<Expr> amount;
  Unit unit = Unit::Day;
  bool operator==(const Interval&) const = default;
};

struct Subquery {
  /// `x IN (...)` is `x = ANY (...)`.
  enum class Use : std::uint8_t { Scalar, Exists, Any, All };
  Use use = Use::Scalar;
  Box<Query> query;
  // For Any and All.
  Box<Expr> operand;
  std::string comparison;
  bool operator==(const Subquery&) const;
};

struct Expr {
  using Node = std::variant<Literal, Name, Member, Star, Call, Cast, Case, Interval, Subquery>;

  Node node;
  Position position;
  /// The levels from here down, which the parser limits so that a recursive walk is safe.
  int height = 1;

  template <typename T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&node);
  }
  bool operator==(const Expr& other) const { return node == other.node; }
};

/// Visits the expressions directly under `expr`. It does not enter subqueries.
void for_each_child(const Expr& expr, const std::function<void(const Expr&)>& visit);

}  // namespace dipper::hiveql

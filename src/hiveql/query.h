#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hiveql/expression.h"

namespace dipper::hiveql {

struct From;

/// `FOR SYSTEM_TIME AS OF` or `FOR SYSTEM_VERSION AS OF`.
struct AsOf {
  enum class Kind : std::uint8_t { Time, Version };
  Kind kind = Kind::Time;
  Expr value;
  bool operator==(const AsOf&) const = default;
};

struct TableName {
  /// The `database` of a path in quotes. Names are in lower case, so no name can spell it.
  static constexpr const char* kPath = "PATH";

  /// Empty for the current database. For a name of three or more parts, all but the last part, with their dots.
  std::string database;
  /// A path keeps its letter case.
  std::string name;
  Position position;
  /// Only a table in FROM can have one.
  Box<AsOf> as_of;

  [[nodiscard]] bool is_path() const { return database == kPath; }
  bool operator==(const TableName&) const = default;
};

/// `pipe_rows('name')`.
struct PipeRows {
  TableName pipe;
  bool operator==(const PipeRows&) const = default;
};

/// `TABLESAMPLE`.
struct Sample {
  struct Bucket {
    std::int64_t number = 1;
    std::int64_t out_of = 1;
    std::vector<Expr> on;
    bool operator==(const Bucket&) const = default;
  };
  struct Percent {
    double share = 100;
    bool operator==(const Percent&) const = default;
  };
  struct Rows {
    std::int64_t count = 0;
    bool operator==(const Rows&) const = default;
  };
  std::variant<Bucket, Percent, Rows> method;
  bool operator==(const Sample&) const = default;
};

/// Something that FROM reads.
struct Source {
  std::variant<TableName, Box<Query>, Box<From>, PipeRows> rows;
  std::optional<Sample> sample;
  std::string alias;
  std::vector<std::string> column_aliases;
  Position position;
  bool operator==(const Source&) const = default;
};

struct Join {
  enum class Kind : std::uint8_t { Inner, Left, Right, Full, Semi, Anti };
  Kind kind = Kind::Inner;
  Source right;
  Box<Expr> on;
  std::vector<std::string> using_columns;
  bool operator==(const Join&) const = default;
};

struct LateralView {
  bool outer = false;
  Expr call;
  std::string alias;
  std::vector<std::string> column_aliases;
  bool operator==(const LateralView&) const = default;
};

/// The steps apply from left to right.
struct From {
  Source first;
  std::vector<std::variant<Join, LateralView>> steps;
  bool operator==(const From&) const = default;
};

struct SelectItem {
  Expr expression;
  /// Only a table function has more than one.
  std::vector<std::string> aliases;
  bool operator==(const SelectItem&) const = default;
};

struct GroupBy {
  enum class Kind : std::uint8_t { Plain, Rollup, Cube, Sets };
  Kind kind = Kind::Plain;
  std::vector<Expr> keys;
  std::vector<std::vector<Expr>> sets;
  bool operator==(const GroupBy&) const = default;
};

struct NamedWindow {
  std::string name;
  Window window;
  bool operator==(const NamedWindow&) const = default;
};

struct Select {
  bool distinct = false;
  std::vector<SelectItem> items;
  Box<From> from;
  Box<Expr> where;
  std::optional<GroupBy> group_by;
  Box<Expr> having;
  std::vector<NamedWindow> windows;
  Box<Expr> qualify;
  bool operator==(const Select&) const = default;
};

struct Values {
  std::vector<std::vector<Expr>> rows;
  bool operator==(const Values&) const = default;
};

/// An operand of a set operation.
using Term = std::variant<Box<Select>, Values, Box<Query>>;

struct SetOperation {
  enum class Kind : std::uint8_t { Union, Intersect, Except };
  Kind kind = Kind::Union;
  bool all = false;
  Term right;
  Position position;
  bool operator==(const SetOperation&) const = default;
};

struct CommonTable {
  std::string name;
  std::vector<std::string> column_aliases;
  Box<Query> query;
  Position position;
  bool operator==(const CommonTable&) const = default;
};

/// Set operations apply from left to right, whatever their kind. CLUSTER BY is its DISTRIBUTE BY and SORT BY.
struct Query {
  std::vector<CommonTable> with;
  Term first;
  std::vector<SetOperation> rest;
  std::vector<Expr> distribute_by;
  /// ORDER BY or SORT BY: one task sorts everything, so they are the same.
  std::vector<SortKey> order_by;
  std::optional<std::int64_t> limit;
  std::int64_t offset = 0;
  bool operator==(const Query&) const = default;
};

}  // namespace dipper::hiveql

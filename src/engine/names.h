#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/dialect.h"
#include "engine/functions/native.h"
#include "hiveql/query.h"
#include "lake/table.h"
#include "scan/table.h"

namespace dipper::scan {
struct Index;
struct Plan;
}  // namespace dipper::scan

namespace dipper::engine {

struct View {
  hiveql::Query query;
  /// The database of the query's unqualified names.
  std::string database;
  /// For each of the view's columns: its name, and what the query calls it.
  std::vector<std::pair<std::string, std::string>> columns;
};

struct TopicTable {
  std::shared_ptr<const scan::Table> table;
  /// What to read of it, or null for all of the statement's snapshot.
  std::shared_ptr<const scan::Plan> part;
  std::vector<std::shared_ptr<const scan::Index>> indexes;
};

struct FileTable {
  std::shared_ptr<const lake::Table> rows;
  bool temporary = false;
};

struct Macro {
  std::vector<Field> parameters;
  hiveql::Expr body;
  /// The database of the body's unqualified names.
  std::string database;
};

using TableMeaning = std::variant<TopicTable, View, FileTable>;
using UserFunction = std::variant<Macro, NativeFunction>;

/// The columns of a table, and how an INSERT fills them. The rest are NULL.
struct Filling {
  std::vector<Field> columns;
  /// Those that the query gives, in its order.
  std::vector<std::size_t> given;
  std::map<std::size_t, Value> fixed;
};

class Names;

/// A pipe at one moment.
struct PipeRows {
  TableMeaning target;
  /// With these names and this dialect, the query gives the rows that the target does not have yet.
  hiveql::Query query;
  Filling filling;
  std::shared_ptr<Names> names;
  Dialect dialect;
};

/// Says what a statement's names stand for. `database` is the one that unqualified names are in.
class Names {
 public:
  virtual ~Names() = default;

  /// Throws UnknownName.
  virtual TableMeaning table(const hiveql::TableName& name, const std::string& database) = 0;
  virtual std::shared_ptr<const PipeRows> pipe(const hiveql::TableName& name, const std::string& database) = 0;
  virtual std::optional<UserFunction> function(const std::string& name, const std::string& database) = 0;
  /// The names of users' functions, to suggest one.
  virtual std::vector<std::string> function_names() = 0;
};

}  // namespace dipper::engine

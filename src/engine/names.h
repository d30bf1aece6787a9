#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/functions/native.h"
#include "hiveql/query.h"
#include "lake/table.h"
#include "scan/table.h"

namespace dipper::engine {

struct View {
  hiveql::Query query;
  /// The database of the query's unqualified names.
  std::string database;
  /// For each of the view's columns: its name, and what the query calls it.
  std::vector<std::pair<std::string, std::string>> columns;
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

using TableMeaning = std::variant<std::shared_ptr<const scan::Table>, View, FileTable>;
using UserFunction = std::variant<Macro, NativeFunction>;

/// Says what a statement's names stand for. `database` is the one that unqualified names are in.
class Names {
 public:
  virtual ~Names() = default;

  /// Throws UnknownName.
  virtual TableMeaning table(const hiveql::TableName& name, const std::string& database) = 0;
  virtual std::optional<UserFunction> function(const std::string& name, const std::string& database) = 0;
  /// The names of users' functions, to suggest one.
  virtual std::vector<std::string> function_names() = 0;
};

}  // namespace dipper::engine

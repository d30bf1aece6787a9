#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "engine/dialect.h"
#include "engine/functions/host.h"
#include "engine/functions/native.h"
#include "hiveql/query.h"
#include "lake/table.h"
#include "scan/table.h"

namespace dipper::scan {
struct Index;
struct Plan;
}  // namespace dipper::scan

namespace dipper::engine {

/// Who wrote a view, a mask or a row filter, which reads with that user's rights. The translator only hands it back.
struct Definer {
  /// Empty for the home folder's owner.
  std::string user;
  /// The tables for which those rights were checked once and for all.
  std::vector<std::int64_t> checked_tables;
  /// Whose masks and filters apply inside it, if not the reader's.
  std::optional<std::string> viewer;
  /// Is set when it has read what the reader could not. No row that it leaves out may then show.
  bool has_lent = false;
  /// The viewer's, as SET ROLE gave it. Empty for all of them.
  std::string role;
};

/// What a reader may see of a table or a view.
struct TablePolicy {
  struct Rule {
    /// Empty for a row filter.
    std::string column;
    hiveql::Expr expression;
    /// The database of its unqualified names.
    std::string database;
    std::shared_ptr<Definer> definer;
  };

  /// For messages.
  std::string table;
  /// They see the real values, except that a column's second mask sees its first.
  std::vector<Rule> rules;
  /// The rules' own, so that no setting of the reader's changes their meaning.
  Dialect dialect;
  /// Columns that read NULL.
  std::set<std::string> blanks;
  /// Is told of each column that the statement uses. It may be null, and may throw Denied.
  std::function<void(const std::string& column)> on_read;

  [[nodiscard]] bool hides() const { return !rules.empty() || !blanks.empty(); }
};

struct View {
  hiveql::Query query;
  /// The database of the query's unqualified names.
  std::string database;
  /// For each of the view's columns: its name, and what the query calls it, which is empty to take the next.
  std::vector<std::pair<std::string, std::string>> columns;
  // These, and each table's guard, are null where no rights are checked.
  std::shared_ptr<Definer> definer;
  std::shared_ptr<const TablePolicy> policy;
};

struct TopicTable {
  std::shared_ptr<const scan::Table> table;
  /// What to read of it, or null for all of the statement's snapshot.
  std::shared_ptr<const scan::Plan> part;
  std::vector<std::shared_ptr<const scan::Index>> indexes;
  std::shared_ptr<const TablePolicy> policy;
};

struct FileTable {
  std::shared_ptr<const lake::Table> rows;
  bool temporary = false;
  std::shared_ptr<const TablePolicy> policy;
};

struct Macro {
  std::vector<Field> parameters;
  hiveql::Expr body;
  /// The database of the body's unqualified names.
  std::string database;
};

using TableMeaning = std::variant<TopicTable, View, FileTable>;
using UserFunction = std::variant<Macro, NativeFunction, HostFunction>;

/// The columns of a table, and how an INSERT fills them. The rest are NULL.
struct ColumnMapping {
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
  ColumnMapping mapping;
  std::shared_ptr<Names> names;
  Dialect dialect;
};

/// Says what a statement's names stand for. `database` is the one that unqualified names are in.
class Names {
 public:
  virtual ~Names() = default;

  /// The definer is null for the statement's own text. Throws UnknownName or Denied.
  virtual TableMeaning table(const hiveql::TableName& name, const std::string& database, Definer* definer) = 0;
  virtual std::shared_ptr<const PipeRows> pipe(const hiveql::TableName& name, const std::string& database) = 0;
  virtual std::optional<UserFunction> function(const std::string& name, const std::string& database) = 0;
  /// The names of users' functions, to suggest one.
  virtual std::vector<std::string> function_names() = 0;
};

}  // namespace dipper::engine

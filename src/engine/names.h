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

#include "common/types/origin.h"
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

/// The author of a view, mask or row filter, whose rights it runs with. The translator only passes a Definer back.
struct Definer {
  /// The author's name. Empty for the home folder's owner.
  std::string user;
  /// The tables on which the author's rights were checked once, and are not checked again.
  std::vector<std::int64_t> checked_tables;
  /// The user whose masks and row filters apply inside the definition. Empty if the querying user's apply.
  std::optional<std::string> viewer;
  /// Set once the definition has read data that the querying user could not. Rows that it omits must then not leak.
  bool has_lent = false;
  /// The viewer's role, as SET ROLE gave it. Empty for all of the viewer's roles.
  std::string role;
};

/// What a user may see of a table or a view.
struct TablePolicy {
  struct Rule {
    /// The masked column. Empty for a row filter.
    std::string column;
    hiveql::Expr expression;
    /// The database of the expression's unqualified names.
    std::string database;
    std::shared_ptr<Definer> definer;
  };

  /// The table's name, for messages.
  std::string table;
  /// Rules see unmasked values, except that a column's second mask sees the result of its first mask.
  std::vector<Rule> rules;
  /// The rules have their own dialect, so that no setting of the querying user changes their meaning.
  Dialect dialect;
  /// Columns that read as NULL.
  std::set<std::string> blanks;
  /// Called for each column that the statement uses. May be null, and may throw Denied.
  std::function<void(const std::string& column)> on_read;

  [[nodiscard]] bool hides() const { return !rules.empty() || !blanks.empty(); }
};

struct View {
  hiveql::Query query;
  /// The database of the query's unqualified names.
  std::string database;
  /// Each column's name in the view, and its name in the query. An empty query name takes the query's next column.
  std::vector<std::pair<std::string, std::string>> columns;
  // `definer`, `policy` and each table's policy are null where no rights are checked.
  std::shared_ptr<Definer> definer;
  std::shared_ptr<const TablePolicy> policy;
};

struct TopicTable {
  std::shared_ptr<const scan::Table> table;
  /// The part of the topic to read, or null for the statement's whole snapshot.
  std::shared_ptr<const scan::Plan> part;
  std::vector<std::shared_ptr<const scan::Index>> indexes;
  std::shared_ptr<const TablePolicy> policy;
};

struct FileTable {
  std::shared_ptr<const lake::Table> rows;
  bool temporary = false;
  std::shared_ptr<const TablePolicy> policy;
  /// The partitions that `rows` leaves out because they have other formats, as one table for each format.
  std::vector<std::shared_ptr<const lake::Table>> in_other_formats;
};

struct Macro {
  std::vector<Field> parameters;
  hiveql::Expr body;
  /// The database of the body's unqualified names.
  std::string database;
};

using TableMeaning = std::variant<TopicTable, View, FileTable>;
using UserFunction = std::variant<Macro, NativeFunction, HostFunction>;

/// A table's columns, and where an INSERT gets their values. A column in neither `given` nor `fixed` is NULL.
struct ColumnMapping {
  std::vector<Field> columns;
  /// The indexes of the columns that the query supplies, in the query's order.
  std::vector<std::size_t> given;
  std::map<std::size_t, Value> fixed;
};

/// The column with the decoded key of a topic without DDL, and its short name.
inline constexpr std::string_view kTypedKey = "__typed_key";
inline constexpr std::string_view kShortKey = "key";

/// What is known about the columns of a topic without DDL, beyond its definition.
struct InferredColumns {
  /// The columns whose types have origins.
  std::vector<Field> fields;
  /// The columns that `*` leaves out, since they are there only because the statement names them.
  std::set<std::string, std::less<>> unstarred;
};

/// A name that a statement uses, and that the columns inferred from a topic lack.
struct SoughtField {
  struct Outcome {
    bool is_added = false;
    /// Why not, for the user. May be empty.
    std::string advice;
  };

  const Origin& parent;
  std::string name;
  /// Whether the name can mean nothing else, so that it is added even if the search leaves it in doubt.
  bool may_assume = true;
  /// Whether the name can reach the column only through a subquery's `*`.
  bool is_behind_star = false;
};

class Names;

/// The rows that a pipe has yet to copy, at one moment.
struct PipeRows {
  TableMeaning target;
  /// Translated with `names` and `dialect`, the query returns the rows that the target does not have yet.
  hiveql::Query query;
  ColumnMapping mapping;
  std::shared_ptr<Names> names;
  Dialect dialect;
};

/// Resolves a statement's names. Unqualified names are looked up in `database`.
class Names {
 public:
  virtual ~Names() = default;

  /// `definer` is null for a name in the statement's own text. Throws UnknownName or Denied.
  virtual TableMeaning table(const hiveql::TableName& name, const std::string& database, Definer* definer) = 0;
  /// Null unless the table is a topic without DDL.
  virtual const InferredColumns* inferred_columns(const scan::Table& topic) = 0;
  /// Looks beyond a topic's sample for a field, and adds it to the topic's table for the rest of the statement.
  virtual SoughtField::Outcome find_field(const SoughtField& sought) = 0;
  /// Where that is cheap, looks beyond the sample for the types of fields that were only NULL, and for the members that
  /// structs lack. Returns whether the table changed.
  virtual bool complete_types(const Origin& origin) = 0;
  virtual std::shared_ptr<const PipeRows> pipe(const hiveql::TableName& name, const std::string& database) = 0;
  virtual std::optional<UserFunction> function(const std::string& name, const std::string& database) = 0;
  /// The names of user-defined functions, for suggestions after a misspelling.
  virtual std::vector<std::string> function_names() = 0;
  /// Throws Cancelled once the statement is told to stop.
  virtual void check_cancelled() = 0;
};

}  // namespace dipper::engine

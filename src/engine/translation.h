#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/types/type.h"
#include "engine/dialect.h"
#include "engine/names.h"
#include "engine/typing/typed.h"
#include "hiveql/statement.h"
#include "scan/table.h"

namespace dipper::engine {

/// A query that has been checked and typed by Hive's rules, ready for DuckDB. Making one contacts no broker.
struct Translation {
  std::string sql;
  std::vector<Field> columns;
  /// What Hive prints above each column, such as `table.column` for one that `*` gave.
  std::vector<std::string> headings;
  /// The SQL's scans name these by index.
  std::vector<TopicTable> topics;
  std::vector<std::shared_ptr<const lake::Table>> files;
  /// The paths of the native libraries that it calls.
  std::set<std::string> libraries;
  bool reads_temporary_table = false;
  /// The offsets at which its own text names a table without its database.
  std::set<std::size_t> bare_names;
};

/// The FROM clause of a multi-insert, whose rows are held under an id while its branches run.
struct SharedRows {
  const hiveql::From* from = nullptr;
  std::int64_t id = 0;
  /// The columns that the branches have been found to use.
  std::set<std::size_t> used;
};

/// These throw Error, with a position in the statement.
Translation translate(const hiveql::Query& query, Names& names, const Dialect& dialect, SharedRows* shared = nullptr);
/// The rows to insert into a table.
Translation translate_insert(const hiveql::Query& query, const ColumnMapping& mapping, Names& names,
                             const Dialect& dialect, SharedRows* shared = nullptr);
/// The rows to hold, once every branch has been translated.
Translation translate_shared(std::span<const hiveql::Query* const> branches, const SharedRows& shared, Names& names,
                             const Dialect& dialect);
/// The value of an expression that must be a constant.
Typed evaluate_constant(const hiveql::Expr& expr, Names& names, const Dialect& dialect);
/// The indexes of the named columns, or the first `otherwise` if none is named.
std::vector<std::size_t> columns_named(const std::vector<std::string>& names, const std::vector<Field>& columns,
                                       std::size_t otherwise);

/// What an UPDATE, DELETE or MERGE does to a table of files, as rows to hold for the next two.
Translation translate_changes(const hiveql::Merge& merge, const std::shared_ptr<const lake::Table>& target,
                              Names& names, const Dialect& dialect);
/// For each file with a match, three BIGINTs: its id, the most matches of one row, and the rows that change. Inserted
/// rows count under a NULL id.
Translation summarise_changes(std::int64_t changes);
/// The rows that replace those of the files that the changes touch.
Translation apply_changes(std::int64_t changes, const std::shared_ptr<const lake::Table>& touched, Names& names,
                          const Dialect& dialect);
/// Every column that an APPLY CHANGES can read from its source, or only those named, and then whether the row deletes.
Translation translate_events(const hiveql::ApplyChanges& apply, const std::vector<std::string>& only, Names& names,
                             const Dialect& dialect);
/// Every row of a table, with its keys.
Translation all_rows(const std::shared_ptr<const lake::Table>& table, Names& names, const Dialect& dialect);
/// Two BIGINTs for each file with rows: its id, and their number.
Translation count_rows(const std::shared_ptr<const lake::Table>& table);

/// Checks a macro's body, and returns its type.
Type check_macro(const Macro& macro, Names& names, const Dialect& dialect);

/// Checks that a guard's rules fit these columns.
void check_policy(const TablePolicy& policy, const std::vector<Field>& columns, Names& names);

/// DuckDB moves no expression below a LIMIT. One of this size, which no query can ask for, is there for that alone.
inline constexpr std::uint64_t kBarrierLimit = (std::uint64_t{1} << 61) + 1;

/// DuckDB's names for held rows, and for the functions that scan tables.
std::string held_rows_name(std::int64_t id);
inline constexpr const char* kTopicScan = "kafka_scan";
/// Takes a topic's index, a key and a value. Gives a struct of the declared columns, or NULL if the table skips that
/// record.
inline constexpr const char* kRecordColumns = "record_columns";

}  // namespace dipper::engine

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

/// A query that has been checked and typed by Hive's rules, ready for DuckDB. Translating contacts no broker.
struct Translation {
  std::string sql;
  std::vector<Field> columns;
  /// The heading that Hive prints above each column, such as `table.column` for a column from `*`.
  std::vector<std::string> headings;
  /// The SQL's scans refer to `topics` and `files` by index.
  std::vector<TopicTable> topics;
  std::vector<std::shared_ptr<const lake::Table>> files;
  /// The paths of the native libraries that the query calls.
  std::set<std::string> libraries;
  bool reads_temporary_table = false;
  /// The offsets at which the statement's own text names a table without a database.
  std::set<std::size_t> bare_names;
};

/// The FROM clause of a multi-insert, whose rows are held under an id while its branches run.
struct SharedRows {
  const hiveql::From* from = nullptr;
  std::int64_t id = 0;
  /// The indexes of the columns that the branches translated so far use.
  std::set<std::size_t> used;
};

/// The functions below throw Error, with a position in the statement.
Translation translate(const hiveql::Query& query, Names& names, const Dialect& dialect, SharedRows* shared = nullptr);
/// Translates the query of an INSERT, so that it returns rows of the table's columns.
Translation translate_insert(const hiveql::Query& query, const ColumnMapping& mapping, Names& names,
                             const Dialect& dialect, SharedRows* shared = nullptr);
/// Translates the shared FROM clause into the rows to hold. Call after every branch has been translated.
Translation translate_shared(std::span<const hiveql::Query* const> branches, const SharedRows& shared, Names& names,
                             const Dialect& dialect);
/// The value of an expression that must be a constant.
Typed evaluate_constant(const hiveql::Expr& expr, Names& names, const Dialect& dialect);
/// The indexes of the named columns, or the first `otherwise` indexes if `names` is empty.
std::vector<std::size_t> columns_named(const std::vector<std::string>& names, const std::vector<Field>& columns,
                                       std::size_t otherwise);

/// The changes of an UPDATE, DELETE or MERGE to a file table, to hold for `summarise_changes` and `apply_changes`.
Translation translate_changes(const hiveql::Merge& merge, const std::shared_ptr<const lake::Table>& target,
                              Names& names, const Dialect& dialect);
/// A row of three BIGINTs for each file with a match: the file's id, the most matches of any one row, and the number of
/// changed rows. Inserted rows count under a NULL id.
Translation summarise_changes(std::int64_t changes);
/// The new contents of the files that the changes touch.
Translation apply_changes(std::int64_t changes, const std::shared_ptr<const lake::Table>& touched, Names& names,
                          const Dialect& dialect);
/// The source columns of an APPLY CHANGES, or only the columns in `only`, then a flag for whether the row deletes.
Translation translate_events(const hiveql::ApplyChanges& apply, const std::vector<std::string>& only, Names& names,
                             const Dialect& dialect);
/// Every row of a table, with its partition keys.
Translation all_rows(const std::shared_ptr<const lake::Table>& table, Names& names, const Dialect& dialect);
/// A row of two BIGINTs for each file that has rows: the file's id and its row count.
Translation count_rows(const std::shared_ptr<const lake::Table>& table);

/// Checks a macro's body, and returns its type.
Type check_macro(const Macro& macro, Names& names, const Dialect& dialect);

/// Checks that a policy's rules are valid for `columns`.
void check_policy(const TablePolicy& policy, const std::vector<Field>& columns, Names& names);

/// A LIMIT of this size, which no query can ask for, is a barrier: DuckDB pushes no filter below a LIMIT.
inline constexpr std::uint64_t kBarrierLimit = (std::uint64_t{1} << 61) + 1;

/// DuckDB's names for held rows, and for the functions that scan tables.
std::string held_rows_name(std::int64_t id);
inline constexpr const char* kTopicScan = "kafka_scan";
/// The function takes a topic's index, a key and a value. It returns a struct of the declared columns, or NULL if the
/// table skips the record.
inline constexpr const char* kRecordColumns = "record_columns";

}  // namespace dipper::engine

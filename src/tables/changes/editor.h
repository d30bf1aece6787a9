#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tables/kind.h"
#include "tables/transaction.h"

namespace dipper::iceberg {
class SnapshotUpdate;
}  // namespace dipper::iceberg

/// UPDATE, DELETE, MERGE and APPLY CHANGES, for every kind of table whose rows are files. Calls throw Error.
namespace dipper::tables {

/// A table's own rows, or one of the two hidden tables that APPLY CHANGES keeps beside them: the events that the rows
/// do not show, and the keys that a statement has erased. See docs/changing-dimensions.md.
struct TablePart {
  enum class Role : std::uint8_t { Rows, Events, Erased };

  Role role = Role::Rows;
  /// The columns in which a hidden table is read and written.
  std::vector<Field> columns;
};

/// Replaces some of a table's files and hidden files, all or nothing. The scope and the transaction must outlive the
/// editor, which must be made before the statement's first read.
class TableEditor {
 public:
  using Rows = std::shared_ptr<const lake::Table>;
  using Written = std::vector<std::pair<catalog::Table, std::vector<lake::Partition>>>;

  virtual ~TableEditor() = default;

  /// The definition, as it is now that no other writer of this home can change it.
  [[nodiscard]] virtual const catalog::Table& table() const = 0;
  /// Adds and widens columns, or gives a new table its columns. Call before `rows`.
  virtual void set_columns(const std::vector<catalog::Column>& columns) = 0;
  virtual void set_property(const std::string& key, const std::string& value) = 0;

  /// The part as it was before any change.
  virtual Rows rows(const TablePart& part) = 0;
  /// Whether a hidden table has files.
  virtual bool has_files(TablePart::Role role) = 0;
  /// The type of the hidden events' sequence. Empty if there are no events.
  virtual std::optional<Type> sequence_type() = 0;
  /// The number of rows in a file, if that is known without opening the file.
  [[nodiscard]] virtual std::optional<std::uint64_t> rows_in(const lake::DataFile& /*file*/) const { return {}; }

  /// Removes files of `rows(part)`, and adds the query's rows. Call at most once for each part.
  virtual void replace(const TablePart& part, const std::vector<lake::DataFile>& files, engine::Translation rows) = 0;
  /// Lets the table say that rows which another writer adds meanwhile need not be changed. `operation` is `delete`,
  /// `update` or `merge`.
  virtual void use_isolation_of(std::string_view /*operation*/) {}

  /// The snapshot that the editor makes. Null for a table without snapshots, whose changes are part of the transaction.
  virtual iceberg::SnapshotUpdate* snapshot() { return nullptr; }
  virtual void commit() = 0;
  /// Takes the place of `commit`, inside a commit of the transaction that holds more. Not for a table with snapshots.
  virtual void record() {}
  /// The folders that have got files, by table.
  [[nodiscard]] virtual Written written() const { return {}; }
};

/// Finds a table that has an editor. `statement` names the operation, for the error.
catalog::Table require_editable(const CatalogScope& scope, const hiveql::TableName& name, std::string_view statement);

/// The effect on a table of held changes, which come from `engine::translate_changes`.
struct ChangeSummary {
  /// The number of rows that change in each file that has any, by the file's id.
  std::map<std::int64_t, std::uint64_t> files;
  std::uint64_t rows = 0;
  /// The largest number of changes that match one row.
  std::int64_t most_matches = 0;
};
ChangeSummary summarise_changes(const ReadScope& scope, std::int64_t changes);
/// Does nothing unless a row changes.
void write_changes(const ReadScope& scope, TableEditor& editor, const TablePart& part, std::int64_t changes,
                   const ChangeSummary& summary);

}  // namespace dipper::tables

#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "tables/insert_queries.h"
#include "tables/scopes.h"

namespace dipper::tables {

class TableEditor;
class Transaction;

/// What a kind of table can do. Statements ask for a capability, and never for a kind.
enum class Capability : std::uint8_t {
  /// The rows are files in the table's folders. Writers lock the table, and TRUNCATE, LOAD, MSCK and partitions apply.
  Folders,
  /// The rows have Kafka offsets, so pipes and --follow can read the new rows, and indexes apply.
  Offsets,
  /// The table's properties name servers, to which Dipper may send credentials.
  Credentials,
  /// The table is a stored query, whose columns are the query's.
  Query,
  /// The table's own metadata lists its files, schemas and snapshots, and a commit replaces that metadata. See
  /// tables/iceberg/operations.h.
  Snapshots,
};

/// One table, as one statement reads it. The scope and the definition must outlive the source. Calls throw Error.
class TableSource {
 public:
  virtual ~TableSource() = default;

  /// The columns that `SELECT *` gives.
  virtual std::vector<Field> columns() = 0;
  /// Every column that a query can name, with the virtual columns.
  virtual std::vector<Field> all_columns() { return columns(); }
  /// Takes the data snapshot, if the snapshot must precede reading the definition. Returns true if this call took the
  /// snapshot; the caller must then read the definition again.
  virtual bool take_snapshot(const ReadScope& /*scope*/) { return false; }
  /// The engine's handle on the snapshot. The engine gives the handle its predicate, and gets the splits that can
  /// match. The Binder adds the policy. `definer` is null unless a view or a mask names the table.
  virtual engine::TableMeaning scan(const ReadScope& scope, const engine::Definer* definer) = 0;
  /// Lines about the table's storage, for DESCRIBE EXTENDED.
  virtual std::vector<std::string> storage_details(const ReadScope& /*scope*/) { return {}; }
};

/// Takes the rows of one statement's INSERTs, which all go to tables of one kind. Calls throw Error.
class TableSink {
 public:
  virtual ~TableSink() = default;

  /// Checks and translates one INSERT. The INSERT must outlive the sink.
  virtual void add(const hiveql::Insert& insert, catalog::Table table) = 0;
  /// Writes the rows of every INSERT, commits them together, and returns their number.
  virtual std::uint64_t commit() = 0;
};

/// One kind of table. Each kind has one folder beside this header, and one line in kind.cpp.
struct TableKind {
  /// What a message calls the kind, as in "a Kafka table".
  std::string_view noun;
  std::vector<Capability> capabilities;
  /// The class after STORED BY, if the kind has one.
  std::string_view storage_handler;

  std::unique_ptr<TableSource> (*source)(const CatalogScope& scope, const catalog::Table& table) = nullptr;
  /// Null if the kind takes no INSERT. `targets` are the tables of all the statement's INSERTs.
  std::unique_ptr<TableSink> (*sink)(const WriteScope& scope, InsertQueries& queries,
                                     const std::vector<catalog::Table>& targets) = nullptr;
  /// Completes a new table's definition from CREATE TABLE, and refuses the clauses that the kind does not take.
  void (*define)(const CatalogScope& scope, const hiveql::CreateTable& create, catalog::Table& table) = nullptr;
  /// Throws unless a table with this definition could be read and written. Null if there is nothing to check.
  void (*check)(const CatalogScope& scope, catalog::Table& table) = nullptr;
  /// Null if the kind takes no UPDATE, DELETE, MERGE or APPLY CHANGES. The transaction must have locked the table.
  std::unique_ptr<TableEditor> (*editor)(const ReadScope& scope, Transaction& transaction,
                                         const catalog::Table& table) = nullptr;
};

const TableKind& kind_of(const catalog::Table& table);
/// The kind that a STORED BY clause names. No clause means a table of files. Throws Unsupported.
catalog::Table::Kind kind_stored_by(const std::string& storage_handler, Position position);

bool has(const catalog::Table& table, Capability capability);
/// Throws Unsupported if the table lacks the capability, or belongs to another engine. `statement` names the operation,
/// for the error.
void require(const catalog::Table& table, Capability capability, std::string_view statement, Position position);

/// The columns that `SELECT *` gives, and every column that a query can name.
std::vector<Field> visible_fields(const CatalogScope& scope, const catalog::Table& table);
std::vector<Field> all_fields(const CatalogScope& scope, const catalog::Table& table);

/// A table's properties merged over the settings, with only the credentials that the table's servers may receive.
Properties effective_properties(const CatalogScope& scope, const catalog::Table& table);
/// A table's name for messages. The database is included unless it is the current database.
std::string display_name(const CatalogScope& scope, const catalog::Table& table);

/// Each function throws Unsupported for another engine's table that Dipper cannot read, add files to, or change.
void refuse_unreadable(const catalog::Table& table, std::optional<Position> position = {});
void refuse_unwritable(const catalog::Table& table);
void refuse_unmanageable(const catalog::Table& table);
/// The Conflict for a table whose definition another statement has changed.
Error changed_meanwhile(const catalog::Table& table);

}  // namespace dipper::tables

#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "tables/kind.h"

namespace dipper::tables {

/// All that one statement changes in folders and catalogs. It happens whole, or is undone when this object ends.
class Transaction {
 public:
  explicit Transaction(const WriteScope& scope) : scope_(scope) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Waits until no other writer has the tables of files among these. Call it once, and before the statement's first
  /// read if it removes files or changes a definition. A table without an id only has its location locked.
  /// Throws Conflict if a definition has changed since it was read.
  void lock(const std::vector<catalog::Table>& tables);
  /// The changes to the folders of the table at this location.
  lake::Commit& at(const std::string& location);

  /// From now on, the trash keeps what `discard` and `discard_table` are told of. `operation` is for SHOW TRASH.
  void use_trash(std::string operation) { operation_ = std::move(operation); }
  /// The files that the commit removes from a folder of the table.
  void discard(const catalog::Table& table, const std::string& folder);
  /// The definition of a table that the commit drops.
  void discard_table(const catalog::Table& table);
  /// Makes all that the trash has of a table expire with the commit.
  void purge(const catalog::Table& table);

  /// `edit` changes the catalogs, at the moment at which the files' changes become visible. Throws InvalidArgument if
  /// those would change the rows of a table that is not locked.
  void commit(const std::function<void()>& edit);

 private:
  /// Null if the table's files and definition just go.
  catalog::TrashEntry* entry_for(const catalog::Table& table);
  void direct_to_trash(catalog::TrashEntry& entry);
  void record_trash();

  const WriteScope& scope_;
  std::string operation_;
  /// By their tables' ids.
  std::map<std::int64_t, catalog::TrashEntry> discarded_;
  std::set<std::int64_t> purged_;
  std::vector<catalog::Table> locked_;
  std::map<const lake::Lake*, lake::Commit> commits_;
};

/// Repeats `try_lock` for `dipper.lock.timeout.ms`, and then throws LimitExceeded. `holder` names who is waited for.
void wait_for_lock(const CatalogScope& scope, const std::string& holder, const std::function<bool()>& try_lock);

}  // namespace dipper::tables

#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "tables/kind.h"

namespace dipper::tables {

/// One statement's changes to folders and catalogs. The changes commit atomically, or the destructor undoes them.
class Transaction {
 public:
  explicit Transaction(const WriteScope& scope) : scope_(scope) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Takes the writer locks of the tables of files in `tables`. Call once, and before the statement's first read if the
  /// statement removes files or changes a definition. For a table without an id, only the location is locked. Throws
  /// Conflict if a definition has changed since it was read.
  void lock(const std::vector<catalog::Table>& tables);
  /// The changes to the folders of the table at this location.
  lake::Commit& at(const std::string& location);

  /// Makes the trash keep what later `discard` and `discard_table` calls name. SHOW TRASH displays `operation`.
  void use_trash(std::string operation) { operation_ = std::move(operation); }
  /// Marks for the trash the files that the commit removes from a folder of the table.
  void discard(const catalog::Table& table, const std::string& folder);
  /// Marks for the trash the definition of a table that the commit drops.
  void discard_table(const catalog::Table& table);
  /// Makes all of a table's trash entries expire with the commit.
  void purge(const catalog::Table& table);

  /// `edit` changes the catalogs at the moment when the file changes become visible. Throws InvalidArgument if the file
  /// changes would alter the rows of a table that is not locked.
  void commit(const std::function<void()>& edit);

 private:
  /// Null if the table's files and definition bypass the trash.
  catalog::TrashEntry* entry_for(const catalog::Table& table);
  void direct_to_trash(catalog::TrashEntry& entry);
  void record_trash();

  const WriteScope& scope_;
  std::string operation_;
  /// Keyed by table id.
  std::map<std::int64_t, catalog::TrashEntry> discarded_;
  std::set<std::int64_t> purged_;
  std::vector<catalog::Table> locked_;
  std::map<const lake::Lake*, lake::Commit> commits_;
};

/// Retries `try_lock` for `dipper.lock.timeout.ms`, then throws LimitExceeded. `holder` names the holder in messages.
void wait_for_lock(const CatalogScope& scope, const std::string& holder, const std::function<bool()>& try_lock);

}  // namespace dipper::tables

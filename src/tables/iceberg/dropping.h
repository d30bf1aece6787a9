#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "iceberg/table_metadata.h"
#include "tables/folder/folders.h"

/// Which of an Iceberg table's files may go with the table.
namespace dipper::tables {

/// Calls `visit` with the location of each manifest list, manifest and live file of the table's snapshots, before the
/// file is read. It passes over the manifest lists and manifests in `seen`, and adds the others to `seen`.
void for_each_needed_file(storage::Storage& storage, const iceberg::TableMetadata& table, std::set<std::string>& seen,
                          const std::function<void(const std::string& location)>& visit);

/// A definition by which a Transaction locks the folder of an Iceberg table, whose own writers take no such lock.
catalog::Table folder_lock_of(const catalog::Table& table);

/// Keeps this home's writers from committing to the table while the transaction lasts, and returns the table's latest
/// definition. Without that, a busy table would never be as the statement listed it.
catalog::Table hold_commits(const CatalogScope& scope, Transaction& transaction, const catalog::Table& table);

/// Whether dropping the table also removes it from a named catalog, which keeps no trash.
bool leaves_named_catalog(const CatalogScope& scope, const catalog::Table& table);
/// Does that, if it is so. Call it before the definition is removed.
void drop_from_named_catalog(const WriteScope& scope, const catalog::Table& table, bool purges);

/// Whether the folder of a table that is being dropped goes too. It stays, with a notice, if a table that is not among
/// `dropped` lies in it or needs one of its files.
bool drops_folder(const WriteScope& scope, const catalog::Table& table, const std::vector<catalog::Table>& dropped);

}  // namespace dipper::tables

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "common/error.h"
#include "hiveql/statement.h"
#include "tables/kind.h"

/// What a stored definition says about a table of files.
namespace dipper::tables {

/// For a partition whose own format Dipper cannot read, or that a statement would add files to or rewrite.
Error in_own_format(const catalog::Table& table, const catalog::Partition& partition);
/// Whether dropping the table or one of its partitions removes the files.
bool owns_files(const catalog::Table& table);

/// A table without partition keys has one partition, whose name is empty.
std::vector<catalog::Partition> partitions_of(catalog::Catalog& catalog, const catalog::Table& table,
                                              const catalog::PartitionFilter& filter = {});
/// The folder that the table's lock and commits name. A hidden table uses the folder of the table that owns it.
std::string root_of(const catalog::Table& table);
std::string folder_of(const catalog::Table& table, const catalog::Partition& partition);
/// A partition stored in `folder`. The location is left empty if `folder` is the default.
catalog::Partition partition_at(const catalog::Table& table, const std::string& name, const std::string& folder);

/// Removes the statistics from ANALYZE TABLE, which a write has made stale.
void forget_statistics(catalog::Catalog& catalog, const catalog::Table& table);

const TableKind& folder_kind();
/// Checks the definition of a table of files. No file is touched.
std::shared_ptr<const lake::Layout> layout_of(const CatalogScope& scope, const catalog::Table& table);
/// A table's files in the statement's snapshot. A statement that replaces files must lock the table first. A scan that
/// does not prune the partitions with formats of their own is refused.
std::shared_ptr<const lake::Table> rows_of(const ReadScope& scope, const catalog::Table& table);
/// These partitions as one table for each format. The first has the table's own format, and may have no partitions.
std::vector<std::shared_ptr<const lake::Table>> rows_by_format(const ReadScope& scope, const catalog::Table& table,
                                                               const std::vector<catalog::Partition>& partitions);
/// What a query reads. Only planning tells which partitions it needs, so the first query in a process that meets one
/// with a format of its own throws Conflict then, and its next attempt has a scan for each format.
engine::FileTable scan_all_formats(const ReadScope& scope, const catalog::Table& table);
/// Which columns an INSERT gives. Keys without a value come last, unless the INSERT's column list orders them.
engine::ColumnMapping column_mapping(const ReadScope& scope, const hiveql::Insert& insert, const catalog::Table& files);
std::unique_ptr<TableSink> folder_sink(const WriteScope& scope, InsertQueries& queries,
                                       const std::vector<catalog::Table>& targets);
std::unique_ptr<TableEditor> folder_editor(const ReadScope& scope, Transaction& transaction,
                                           const catalog::Table& table);

}  // namespace dipper::tables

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

Error in_own_format(const catalog::Table& table, const catalog::Partition& partition);
/// Whether dropping it or a partition removes the files.
bool owns_files(const catalog::Table& table);

/// A table without keys has one, whose name is empty.
std::vector<catalog::Partition> partitions_of(catalog::Catalog& catalog, const catalog::Table& table,
                                              const catalog::PartitionFilter& filter = {});
/// The folder that its lock and its commits name, which for a hidden table is its owner's.
std::string root_of(const catalog::Table& table);
std::string folder_of(const catalog::Table& table, const catalog::Partition& partition);
/// A partition in any folder.
catalog::Partition partition_at(const catalog::Table& table, const std::string& name, const std::string& folder);

/// Removes what ANALYZE TABLE found, which a write has made untrue.
void forget_statistics(catalog::Catalog& catalog, const catalog::Table& table);

const TableKind& folder_kind();
/// Checks the definition of a table of files. No file is touched.
std::shared_ptr<const lake::Layout> layout_of(const CatalogScope& scope, const catalog::Table& table);
/// A table's files in the statement's snapshot. A statement that replaces files must lock the table first.
std::shared_ptr<const lake::Table> rows_of(const ReadScope& scope, const catalog::Table& table);
/// Which columns an INSERT gives. The keys without a value come last, unless the INSERT's column list places them.
engine::ColumnMapping column_mapping(const ReadScope& scope, const hiveql::Insert& insert, const catalog::Table& files);
std::unique_ptr<TableSink> folder_sink(const WriteScope& scope, InsertQueries& queries,
                                       std::vector<catalog::Table> targets);

}  // namespace dipper::tables

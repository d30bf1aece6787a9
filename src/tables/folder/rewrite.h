#pragma once

#include <string_view>
#include <vector>

#include "tables/folder/table_writer.h"

/// Replaces some of a Parquet table's files. The functions throw Error.
namespace dipper::tables {

/// Finds a table whose files can be rewritten. `statement` names the operation, for the error.
catalog::Table require_rewritable(const CatalogScope& scope, const hiveql::TableName& name, std::string_view statement);

/// If there are many files: the smallest, up to the last that is tiny or no larger than those before it together.
std::vector<lake::DataFile> worth_merging(std::vector<lake::DataFile> files);
/// Merges small files in a separate commit, in each partition where Dipper has written many. Only files of similar
/// sizes are merged, so a row is rewritten a few times at most. The statement must hold no snapshot.
void merge_small_files(const WriteScope& scope, const catalog::Table& table,
                       const std::vector<lake::Partition>& partitions);
/// Rewrites all rows of a locked table, reading them through the definition `read_as`.
void rewrite_all(const ReadScope& scope, TableWriter& writer, const catalog::Table& read_as);

/// Locks the table, and merges in each partition the files that `choose` picks from the small files.
void merge_files(const WriteScope& scope, const catalog::Table& table,
                 const std::function<std::vector<lake::Partition>()>& partitions,
                 std::vector<lake::DataFile> (*choose)(std::vector<lake::DataFile>));

}  // namespace dipper::tables

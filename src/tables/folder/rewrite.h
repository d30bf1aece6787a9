#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tables/folder/table_writer.h"

/// Replaces some of a Parquet table's files. These throw Error.
namespace dipper::tables {

/// `statement` names what was asked of the table.
catalog::Table require_rewritable(const CatalogScope& scope, const hiveql::TableName& name, std::string_view statement);

/// What held changes, as `engine::translate_changes` gives them, do to a table.
struct ChangeSummary {
  /// The ids of the files in which a row changes.
  std::vector<std::int64_t> files;
  std::uint64_t rows = 0;
  /// The most changes that meet one row.
  std::int64_t most_matches = 0;
};
ChangeSummary summarise_changes(const ReadScope& scope, std::int64_t changes);
/// The table must have been locked before the changes were worked out.
void write_changes(const ReadScope& scope, TableWriter& writer, std::int64_t changes, const ChangeSummary& summary);

/// Where one of the partitions has gathered many small files of Dipper's, merges some in a commit of their own. Only
/// files of like sizes are merged, so a row is rewritten a few times at most. The statement must hold no snapshot.
void merge_small_files(const WriteScope& scope, const catalog::Table& table,
                       const std::vector<lake::Partition>& partitions);
/// Writes all of a locked table's rows again, as another definition of it reads them.
void rewrite_all(const ReadScope& scope, TableWriter& writer, const catalog::Table& read_as);

/// Locks the table, and merges in each partition the files that `choose` picks from the small files.
void merge_files(const WriteScope& scope, const catalog::Table& table,
                 const std::function<std::vector<lake::Partition>()>& partitions,
                 std::vector<lake::DataFile> (*choose)(std::vector<lake::DataFile>));

}  // namespace dipper::tables

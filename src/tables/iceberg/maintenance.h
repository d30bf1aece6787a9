#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "iceberg/expiry.h"
#include "iceberg/table_scan.h"
#include "tables/kind.h"

/// Compaction and expiry of Iceberg tables, for statements and pipes alike. The functions throw Error.
namespace dipper::tables {

/// Replaces data files of `start` by files of the current schema and spec, as one snapshot that changes no row. `rows`
/// must give the files' rows. `deletes` are delete files that apply to no other file. Returns the new metadata.
iceberg::MetadataPtr replace_files(const ReadScope& scope, const catalog::Table& table,
                                   const iceberg::MetadataPtr& start, const std::vector<lake::DataFile>& files,
                                   engine::Translation rows, const std::vector<iceberg::ContentFile>& deletes = {});
/// Groups files of a TableScan by their spec and partition.
std::vector<std::vector<lake::DataFile>> by_partition(const std::vector<lake::DataFile>& files);

struct Expired {
  iceberg::MetadataPtr metadata;
  std::size_t snapshots = 0;
  std::size_t files = 0;
};

/// Commits what `choose` picks from the latest metadata, and deletes the files that are then unneeded. `base` is the
/// metadata to try first.
Expired expire_snapshots(const ReadScope& scope, const catalog::Table& table, iceberg::MetadataPtr base,
                         const std::function<iceberg::Expiry(const iceberg::TableMetadata&)>& choose,
                         const iceberg::StrayTest& is_stray = nullptr);

/// Call after each of a pipe's commits, with the table's sequence number at the pipe's commit before that. Now and then
/// it merges small files in the partitions that were written lately, and expires snapshots. `metadata` follows its
/// commits, also if it throws.
void keep_healthy(const ReadScope& scope, const catalog::Table& table, iceberg::MetadataPtr& metadata,
                  std::int64_t commit_before, const iceberg::StrayTest& is_stray);

}  // namespace dipper::tables

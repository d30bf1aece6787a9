#include "tables/folder/rewrite.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/files/format.h"
#include "engine/translation.h"
#include "lake/partition_format.h"
#include "tables/debezium/source_record.h"
#include "tables/folder/dimension_events.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/partition_clause.h"
#include "tables/kind.h"

namespace dipper::tables {
namespace {

using catalog::Table;

/// Takes the files out of the table, and returns them as one for the query that replaces them.
std::shared_ptr<const lake::Table> take_out(const ReadScope& scope, TableWriter& writer,
                                            const std::vector<lake::DataFile>& files) {
  for (const lake::DataFile& file : files) writer.remove(file);
  // A dimension's events keep only the columns that its source still has.
  return rows_of(scope, writer.table())->only(files, /*is_exact=*/!writer.table().hidden);
}

using Files = std::vector<lake::DataFile>;

/// By partition, those of under half of the size that a writer aims for.
std::map<std::string, Files> small_files(const lake::Table& rows, const std::vector<lake::Partition>& partitions) {
  std::map<std::string, Files> small;
  for (const lake::DataFile& file : rows.files(partitions)) {
    if (file.file.stamp.size <= rows.layout().file_bytes / 2) small[file.partition->name].push_back(file);
  }
  return small;
}

}  // namespace

Files worth_merging(Files files) {
  constexpr std::size_t kMany = 8;
  constexpr std::uint64_t kTinyBytes = 256 << 10;
  if (files.size() < kMany) return {};
  std::ranges::sort(files, {}, [](const lake::DataFile& file) { return file.file.stamp.size; });
  std::size_t count = 0;
  std::uint64_t before = 0;
  for (const lake::DataFile& file : files) {
    if (file.file.stamp.size <= std::max(before, kTinyBytes)) count = &file - files.data() + 1;
    before += file.file.stamp.size;
  }
  files.resize(count);
  std::ranges::sort(files, {}, &lake::DataFile::file);
  return files;
}

Table require_rewritable(const CatalogScope& scope, const hiveql::TableName& name, std::string_view statement) {
  Table table = scope.names.require_table(name);
  require(table, Capability::Folders, statement, name.position);
  refuse_unreadable(table, name.position);
  refuse_unwritable(table);
  if (engine::file_format(table.serde).traits().can_rewrite) return table;
  throw Error(ErrorCode::Unsupported,
              fmt::format("`{}` is {} table, which takes no {}", table.name,
                          lake::with_article(lake::storage_format_of(table.serde, table.input_format)), statement),
              Hint{"use INSERT OVERWRITE, or copy it to a Parquet table"}, name.position);
}

void merge_small_files(const WriteScope& scope, const Table& table, const std::vector<lake::Partition>& partitions) {
  // A partition may have been dropped or moved since it was written.
  const auto still_there = [&] {
    std::vector<lake::Partition> left = partitions;
    std::erase_if(left, [&](const lake::Partition& partition) {
      if (partition.name.empty()) return false;
      const std::optional<catalog::Partition> stored =
          scope.stores.catalog_of(table).partitions().find(table.id, partition.name);
      return !stored || folder_of(table, *stored) != partition.folder;
    });
    return left;
  };
  const auto choose = [](Files files) {
    std::erase_if(files, [](const lake::DataFile& file) { return !lake::is_own_file(file.file.path); });
    return worth_merging(std::move(files));
  };
  if (table.id != 0) merge_files(scope, table, still_there, choose);
}

void rewrite_all(const ReadScope& scope, TableWriter& writer, const Table& read_as) {
  const std::shared_ptr<const lake::Table> rows = rows_of(scope, read_as);
  const Files files = rows->files(rows->partitions());
  for (const lake::DataFile& file : files) writer.remove(file);
  // A followed table gives up the columns that its database has dropped.
  const bool is_exact = !debezium::follows_database(read_as);
  if (!files.empty()) writer.write(engine::all_rows(rows->only(files, is_exact), scope.binder, scope.dialect));
}

void merge_files(const WriteScope& scope, const Table& table,
                 const std::function<std::vector<lake::Partition>()>& partitions, Files (*choose)(Files)) {
  Transaction transaction(scope);
  transaction.lock({table});
  Files chosen;
  for (auto& [name, small] : small_files(*rows_of(scope, table), partitions())) {
    if (const Files files = choose(std::move(small)); files.size() > 1) {
      std::ranges::copy(files, std::back_inserter(chosen));
    }
  }
  if (chosen.empty()) return;
  TableWriter writer(scope, transaction, table);
  // Each of Spark's tasks would make a file.
  writer.write(
      scope.executor.local_job(engine::all_rows(take_out(scope, writer, chosen), scope.binder, scope.dialect)));
  transaction.commit([&] { writer.record(table.id); });
}

}  // namespace dipper::tables

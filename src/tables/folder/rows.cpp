// A table's files as a statement reads them, in one format or in several.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "hiveql/printer.h"
#include "lake/partition_format.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/listing.h"

namespace dipper::tables {
namespace {

using catalog::Table;
using FileRows = std::shared_ptr<const lake::Table>;

/// Each format is a scan of its own in the plan.
constexpr std::size_t kMaxFormats = 100;

FileRows make_rows(const ReadScope& scope, const Table& table, std::shared_ptr<const lake::Layout> layout,
                   lake::Table::Partitions partitions, lake::Table::Lister list) {
  const bool is_private = table.temporary || (table.database == kAuditDatabase && table.id == 0);
  return std::make_shared<lake::Table>(std::move(layout), std::move(partitions), std::move(list),
                                       scope.snapshots.at(table.location), scope.snapshots.file_counters(),
                                       scope.context.notice_once(), is_private);
}

Error in_too_many_formats(const Table& table) {
  return {ErrorCode::LimitExceeded,
          fmt::format("the partitions of `{}` have more than {} formats", table.name, kMaxFormats),
          Hint{"give them the same SerDe properties"}};
}

struct FormatGroup {
  catalog::PartitionFormat format;
  std::vector<lake::Partition> partitions;
};

}  // namespace

FileRows rows_of(const ReadScope& scope, const Table& table) {
  FileRows& rows = scope.snapshots.files_of(table);
  if (rows) return rows;
  const auto listing = std::make_shared<TableListing>(scope, table, scope.snapshots.at(table.location));
  return rows = make_rows(scope, table, layout_of(scope, table), std::bind_front(&TableListing::partitions, listing),
                          std::bind_front(&TableListing::list, listing));
}

std::vector<FileRows> rows_by_format(const ReadScope& scope, const Table& table,
                                     const std::vector<catalog::Partition>& partitions) {
  std::vector<FormatGroup> groups(1);
  // These stay with the table's own partitions, and fail only a statement that does not prune them.
  std::map<std::string, Error> refusals;
  for (const catalog::Partition& partition : partitions) {
    auto group = std::ranges::find(groups, partition.format, &FormatGroup::format);
    if (!partition.format.unreadable.empty() || (group == groups.end() && groups.size() == kMaxFormats)) {
      refusals.emplace(partition.name, partition.format.unreadable.empty() ? in_too_many_formats(table)
                                                                           : in_own_format(table, partition));
      group = groups.begin();
    }
    if (group == groups.end()) group = groups.insert(group, {partition.format});
    group->partitions.push_back({partition.name, folder_of(table, partition)});
  }

  const auto listing = std::make_shared<TableListing>(scope, table, scope.snapshots.at(table.location));
  const lake::Table::Lister list = [listing, refusals](std::span<const lake::Partition> wanted) {
    for (const lake::Partition& partition : wanted) {
      if (const auto refusal = refusals.find(partition.name); refusal != refusals.end()) {
        throw Error(refusal->second);
      }
    }
    return listing->list(wanted);
  };
  const std::shared_ptr<const lake::Layout> own = layout_of(scope, table);
  // A schema may have given the table other columns than it declares.
  Table declared = table;
  declared.columns.clear();
  for (const Field& column : own->columns) declared.columns.push_back({column.name, hiveql::print(column.type)});

  std::vector<FileRows> parts;
  for (FormatGroup& group : groups) {
    parts.push_back(make_rows(
        scope, table, parts.empty() ? own : layout_of(scope, lake::with_format(declared, group.format)),
        [listed = std::move(group.partitions)](const catalog::PartitionFilter& /*filter*/) { return listed; }, list));
  }
  return parts;
}

engine::FileTable scan_all_formats(const ReadScope& scope, const Table& table) {
  // A listing that began before the table was known to be mixed has the statement start again.
  engine::FileTable files{rows_of(scope, table), table.temporary};
  std::vector<FileRows>& parts = scope.snapshots.files_by_format(table);
  execution::MixedTables& mixed = scope.context.instance.mixed_tables();
  if (parts.empty() && !table.partition_keys.empty() && mixed.contains(table.location)) {
    const std::vector<catalog::Partition> all =
        TableListing(scope, table, scope.snapshots.at(table.location)).registered({});
    if (std::ranges::none_of(all, &catalog::Partition::has_own_format)) mixed.remove(table.location);
    parts = rows_by_format(scope, table, all);
  }
  if (parts.empty()) return files;
  files.rows = parts[0];
  files.in_other_formats.assign(parts.begin() + 1, parts.end());
  return files;
}

}  // namespace dipper::tables

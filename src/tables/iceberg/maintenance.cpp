#include "tables/iceberg/maintenance.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/translation.h"
#include "iceberg/data_files.h"
#include "iceberg/files.h"
#include "iceberg/removed_files.h"
#include "settings/iceberg_pipes.h"
#include "storage/path.h"
#include "tables/folder/rewrite.h"
#include "tables/iceberg/operations.h"
#include "tables/iceberg/source.h"
#include "tables/iceberg/writer.h"

namespace dipper::tables {
namespace {

using iceberg::ContentFile;
using iceberg::Manifest;
using iceberg::MetadataPtr;
using iceberg::TableMetadata;
using iceberg::TableScan;

/// Larger files are left to OPTIMIZE, so that no merge holds a pipe up for long. Sorted files stay too, and so do those
/// outside the table's location.
bool is_for_pipe_to_merge(const TableMetadata& table, const ContentFile& file) {
  return std::cmp_less_equal(file.bytes, iceberg::target_file_bytes(table) / 8) && file.format == "PARQUET" &&
         file.spec_id == table.default_spec_id && file.sort_order_id.value_or(0) == 0 &&
         storage::is_within(iceberg::path_of(file.location), iceberg::path_of(table.location));
}

/// The small files of the partitions that got one after the sequence number. Only manifests that may hold them are
/// read.
std::vector<lake::DataFile> small_files_since(storage::Storage& storage, const TableMetadata& table,
                                              std::int64_t sequence_number, const Cancellation& cancellation) {
  std::vector<Manifest> manifests = iceberg::read_manifest_list(storage, table, *table.current_snapshot());
  const std::set<std::int32_t> no_metrics;
  std::vector<ContentFile> recent;
  std::set<iceberg::PartitionValues> partitions;
  for (const Manifest& manifest : manifests) {
    if (manifest.holds_deletes || manifest.sequence_number <= sequence_number) continue;
    iceberg::read_manifest(storage, table, manifest, {.metrics = &no_metrics}, [&](iceberg::ManifestEntry& entry) {
      if (entry.file_sequence_number > sequence_number && is_for_pipe_to_merge(table, entry.file) &&
          partitions.insert(entry.file.partition).second) {
        recent.push_back(std::move(entry.file));
      }
    });
  }
  if (recent.empty()) return {};
  const iceberg::RemovedFiles neighbours(recent);
  std::erase_if(manifests, [&](const Manifest& manifest) {
    return !manifest.holds_deletes && !neighbours.may_be_in(table, manifest);
  });
  std::vector<lake::DataFile> files;
  for (iceberg::TaskPtr& task :
       iceberg::plan_files(storage, table, manifests, iceberg::Pruner(table, table.schema(), {}), cancellation)) {
    const ContentFile& file = task->entry.file;
    if (is_for_pipe_to_merge(table, file) && partitions.contains(file.partition)) {
      files.push_back(TableScan::data_file(std::move(task), std::ssize(files)));
    }
  }
  return files;
}

MetadataPtr merge_recent_files(const ReadScope& scope, const catalog::Table& table, const MetadataPtr& start,
                               std::int64_t sequence_number) {
  if (!start->current_snapshot()) return start;
  std::vector<lake::DataFile> chosen;
  for (std::vector<lake::DataFile>& files : by_partition(small_files_since(
           operations_of(scope, table).storage(), *start, sequence_number, scope.context.cancellation))) {
    files = worth_merging(std::move(files));
    if (files.size() > 1) std::ranges::move(files, std::back_inserter(chosen));
  }
  if (chosen.empty()) return start;
  // Rows stay in the order in which they came.
  std::ranges::stable_sort(chosen, {},
                           [](const lake::DataFile& file) { return TableScan::task_of(file).entry.sequence_number; });
  const auto rows = iceberg_rows(scope, table, start, start->current_snapshot(), start->current_schema_id);
  return replace_files(scope, table, start, chosen,
                       engine::all_rows(rows->only(chosen, /*is_exact=*/true), scope.binder, scope.dialect));
}

/// An expiry reads the manifests of every snapshot that stays. So it waits until it can take a fair share of them, and
/// its cost for each commit does not grow with the history.
iceberg::Expiry worth_expiring(const TableMetadata& table) {
  constexpr std::size_t kShare = 8;
  if (!iceberg::may_delete_files(table)) return {};
  iceberg::Expiry due = iceberg::due_to_expire(table, {}, iceberg::now_ms());
  return due.snapshots.size() * kShare >= table.snapshots.size() ? due : iceberg::Expiry();
}

}  // namespace

MetadataPtr replace_files(const ReadScope& scope, const catalog::Table& table, const MetadataPtr& start,
                          const std::vector<lake::DataFile>& files, engine::Translation rows,
                          const std::vector<ContentFile>& deletes) {
  IcebergWriter writer(scope, table, start);
  writer.snapshot().keep_rows();
  for (const lake::DataFile& file : files) writer.snapshot().remove(TableScan::task_of(file).entry.file);
  for (const ContentFile& file : deletes) writer.snapshot().remove(file);
  // Each of Spark's tasks would make a file.
  const std::uint64_t written = writer.write(scope.executor.local_job(std::move(rows)));
  std::uint64_t most = 0;
  std::uint64_t least = 0;
  for (const lake::DataFile& file : files) {
    const iceberg::FileTask& task = TableScan::task_of(file);
    most += task.entry.file.records;
    if (task.deletes.empty()) least += task.entry.file.records;
  }
  if (written < least || written > most) {
    throw Error(ErrorCode::BadRecord,
                fmt::format("the files of `{}` gave {} rows, where their manifests list {}", table.name, written, most),
                Hint{"nothing was rewritten; compare count(*) for each input__file__name with the table's `files`"});
  }
  return writer.commit();
}

std::vector<std::vector<lake::DataFile>> by_partition(const std::vector<lake::DataFile>& files) {
  std::map<std::pair<std::int32_t, iceberg::PartitionValues>, std::size_t> places;
  std::vector<std::vector<lake::DataFile>> groups;
  for (const lake::DataFile& file : files) {
    const ContentFile& content = TableScan::task_of(file).entry.file;
    const auto [place, is_new] = places.try_emplace({content.spec_id, content.partition}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(file);
  }
  return groups;
}

Expired expire_snapshots(const ReadScope& scope, const catalog::Table& table, MetadataPtr base,
                         const std::function<iceberg::Expiry(const TableMetadata&)>& choose,
                         const iceberg::StrayTest& is_stray) {
  iceberg::TableOperations& operations = operations_of(scope, table);
  const Cancellation& cancellation = scope.context.cancellation;
  MetadataPtr before;
  Expired expired;
  expired.metadata =
      iceberg::commit_with_retries(operations, std::move(base), cancellation, [&](iceberg::TableUpdate& update) {
        before = update.base();
        const iceberg::Expiry expiry = choose(*before);
        for (const std::string& name : expiry.refs) update.remove_ref(name);
        update.remove_snapshots(expiry.snapshots);
        expired.snapshots = expiry.snapshots.size();
      });
  try {
    expired.files =
        iceberg::delete_unneeded_files(operations.storage(), *before, *expired.metadata, is_stray, cancellation);
  } catch (const Error& error) {
    throw error.within("the snapshots have expired, but files of theirs are left");
  }
  return expired;
}

void keep_healthy(const ReadScope& scope, const catalog::Table& table, MetadataPtr& metadata,
                  std::int64_t commit_before, const iceberg::StrayTest& is_stray) {
  // The table's sequence numbers keep the rhythm, so it needs no state. A merge takes one number of each round.
  constexpr std::int64_t kRound = 9;
  if (metadata->last_sequence_number / kRound == commit_before / kRound) return;
  if (scope.settings.get(settings::kPipeCompacts)) {
    metadata = merge_recent_files(scope, table, metadata, commit_before / kRound * kRound);
  }
  if (scope.settings.get(settings::kPipeExpires) && !worth_expiring(*metadata).snapshots.empty()) {
    metadata = expire_snapshots(scope, table, metadata, worth_expiring, is_stray).metadata;
  }
}

}  // namespace dipper::tables

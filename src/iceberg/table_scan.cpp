#include "iceberg/table_scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/strings/text.h"
#include "iceberg/files.h"
#include "storage/path.h"

namespace dipper::iceberg {

TableScan::TableScan(Source source) : source_(std::move(source)), mapping_(NameMapping::of(table())) {}

std::shared_ptr<const TableScan> TableScan::of_files(Source source, std::vector<lake::DataFile> files) {
  auto scan = std::make_shared<TableScan>(std::move(source));
  for (const lake::DataFile& file : files) scan->named_.emplace(file.id, file);
  scan->plans_.push_back({.files = std::move(files)});
  return scan;
}

lake::DataFile TableScan::data_file(TaskPtr task, std::int64_t id) {
  static const auto kWholeTable = std::make_shared<const lake::Partition>();
  const ContentFile& file = task->entry.file;
  lake::File stored{path_of(file.location), {static_cast<std::uint64_t>(std::max<std::int64_t>(file.bytes, 1))}};
  return {std::move(stored), kWholeTable, id, std::move(task)};
}

std::vector<lake::DataFile> TableScan::files(const Predicate& predicate) const {
  const std::scoped_lock lock(mutex_);
  const Predicate wanted = source_.prunes ? predicate : Predicate();
  if (const auto same = std::ranges::find(plans_, wanted, &Plan::predicate); same != plans_.end()) return same->files;
  const Pruner pruner(table(), schema(), wanted);
  for (const Plan& wider : plans_ | std::views::reverse) {
    if (!wanted.includes(wider.predicate)) continue;
    if (wider.metrics && !std::ranges::includes(*wider.metrics, pruner.field_ids())) continue;
    Plan narrower{wanted, wider.metrics};
    std::ranges::copy_if(wider.files, std::back_inserter(narrower.files),
                         [&](const lake::DataFile& file) { return pruner.may_match(task_of(file).entry.file); });
    return plans_.emplace_back(std::move(narrower)).files;
  }
  return plans_.emplace_back(plan(wanted, pruner)).files;
}

TableScan::Plan TableScan::plan(const Predicate& predicate, const Pruner& pruner) const {
  Plan result{predicate};
  if (!source_.snapshot) return result;
  if (!manifests_) manifests_ = manifests();

  // With all the metrics at hand, the keys of a join narrow the plan without another read of the manifests.
  constexpr double kMostKeptMetrics = 100'000;
  double metrics = 0;
  for (const Manifest& manifest : *manifests_) {
    if (!pruner.may_match(manifest)) continue;
    metrics += (static_cast<double>(manifest.added.files.value_or(0)) +
                static_cast<double>(manifest.existing.files.value_or(0))) *
               table().last_column_id;
  }
  if (metrics > kMostKeptMetrics) result.metrics = pruner.field_ids();

  std::set<const ManifestEntry*> admitted;
  for (const TaskPtr& task :
       plan_files(*source_.storage, table(), *manifests_, pruner, *source_.cancellation, !result.metrics)) {
    admit(task->entry.file);
    for (const EntryPtr& deletes : task->deletes) {
      if (admitted.insert(deletes.get()).second) admit(deletes->file);
    }
    lake::DataFile file = data_file(task, std::ssize(ids_));
    // The keys point into the task that `named_` keeps.
    const auto [known, is_new] = ids_.try_emplace({*task->manifest, task->entry.file.location}, file.id);
    if (is_new) named_.emplace(file.id, file);
    file.id = known->second;
    result.files.push_back(std::move(file));
  }
  return result;
}

std::vector<Manifest> TableScan::manifests() const {
  if (!source_.snapshot) return {};
  return read_manifest_list(*source_.storage, table(), *source_.snapshot,
                            [this](const std::string& location) { check(location); });
}

void TableScan::admit(const ContentFile& file) const {
  check(file.location);
  if (file.key_metadata) throw lacks_encryption(file.location);
  if (file.format == "PARQUET" || is_deletion_vector(file)) return;
  throw Error(
      ErrorCode::Unsupported,
      fmt::format("the Iceberg table's file {} has the format {}, and Dipper reads only Iceberg's Parquet files",
                  printable_location(file.location), excerpt(file.format)),
      Hint{"set write.format.default to parquet, and rewrite the files with the engine that wrote them"});
}

void TableScan::check(const std::string& location) const {
  if (source_.check_path) source_.check_path(path_of(location));
}

Predicate TableScan::asked_for() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Predicate> all;
  std::ranges::transform(plans_, std::back_inserter(all), &Plan::predicate);
  return Predicate::any_of(std::move(all));
}

std::unique_ptr<storage::Reader> TableScan::open(const ContentFile& file) const {
  if (std::unique_ptr<storage::Reader> reader = source_.storage->open(path_of(file.location))) return reader;
  throw Error(
      ErrorCode::Storage,
      fmt::format("the Iceberg {} file {} is missing", file.content == ContentFile::Content::Data ? "data" : "delete",
                  printable_location(file.location)),
      Hint{"if its snapshot has just expired, run the statement again; if not, restore the file"});
}

std::unique_ptr<storage::Reader> TableScan::open(const lake::DataFile& file) const {
  return open(task_of(file).entry.file);
}

std::vector<lake::DataFile> TableScan::files_with(std::span<const std::int64_t> ids) const {
  const std::scoped_lock lock(mutex_);
  std::vector<lake::DataFile> found;
  for (const auto& [id, file] : named_) {
    if (std::ranges::binary_search(ids, id)) found.push_back(file);
  }
  return found;
}

std::shared_ptr<const lake::FileIndex> TableScan::only(const std::vector<lake::DataFile>& files) const {
  return of_files(source_, files);
}

Properties TableScan::carried_settings(const std::vector<lake::DataFile>& files) const {
  std::set<std::string> stores;
  Properties settings;
  const auto carry = [&](const std::string& path) {
    if (stores.emplace(storage::store_of(path)).second) source_.storage->carry(path, settings);
  };
  std::set<const ManifestEntry*> seen;
  for (const lake::DataFile& file : files) {
    carry(file.file.path);
    for (const EntryPtr& deletes : task_of(file).deletes) {
      if (seen.insert(deletes.get()).second) carry(path_of(deletes->file.location));
    }
  }
  return settings;
}

}  // namespace dipper::iceberg

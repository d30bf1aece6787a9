#include "iceberg/planner.h"

#include <algorithm>
#include <map>
#include <thread>

#include "common/os/parallel.h"
#include "iceberg/files.h"
#include "storage/path.h"

namespace dipper::iceberg {
namespace {

using Content = ContentFile::Content;

std::int64_t sequence_of(const ManifestEntry& entry) { return entry.sequence_number.value_or(0); }

/// Finds the delete files that apply to a data file.
class DeleteIndex {
 public:
  explicit DeleteIndex(const TableMetadata& table) : table_(table) {}

  void add(const EntryPtr& entry) {
    const ContentFile& file = entry->file;
    if (file.content == Content::EqualityDeletes) {
      for (const std::int32_t id : file.equality_ids) keys_.try_emplace(id, table_.find_field(id));
      if (table_.spec(file.spec_id).is_unpartitioned()) return global_.push_back(entry);
    } else if (std::string only = only_data_file(file); !only.empty()) {
      return by_file_[std::move(only)].push_back(entry);
    }
    by_partition_[file.spec_id][file.partition].push_back(entry);
  }

  /// Adds the fields whose metrics `deletes_of` looks at.
  void add_keys(std::set<std::int32_t>& ids) const {
    for (const auto& [id, field] : keys_) ids.insert(id);
  }

  /// Thread-safe.
  [[nodiscard]] std::vector<EntryPtr> deletes_of(const ManifestEntry& data) const {
    std::vector<EntryPtr> found;
    const auto add_from = [&](const std::vector<EntryPtr>& entries) {
      std::ranges::copy_if(entries, std::back_inserter(found),
                           [&](const EntryPtr& entry) { return applies(*entry, data); });
    };
    add_from(global_);
    if (const auto own = by_file_.find(data.file.location); own != by_file_.end()) add_from(own->second);
    if (const auto spec = by_partition_.find(data.file.spec_id); spec != by_partition_.end()) {
      if (const auto own = spec->second.find(data.file.partition); own != spec->second.end()) add_from(own->second);
    }
    // A deletion vector holds all the earlier position deletes.
    if (std::ranges::any_of(found, [](const EntryPtr& entry) { return is_deletion_vector(entry->file); })) {
      std::erase_if(found, [](const EntryPtr& entry) {
        return entry->file.content == Content::PositionDeletes && !is_deletion_vector(entry->file);
      });
    }
    return found;
  }

 private:
  [[nodiscard]] bool applies(const ManifestEntry& deletes, const ManifestEntry& data) const {
    if (deletes.file.content == Content::PositionDeletes) {
      const FieldMetrics* paths = deletes.file.metrics_of(kDeletedPathId);
      const bool is_outside = paths != nullptr && paths->lower && paths->upper &&
                              (data.file.location < *paths->lower || data.file.location > *paths->upper);
      return sequence_of(data) <= sequence_of(deletes) && !is_outside;
    }
    return sequence_of(data) < sequence_of(deletes) &&
           std::ranges::all_of(
               deletes.file.equality_ids,
               [&](std::int32_t id) {
                 const NestedField* key = keys_.at(id);
                 const bool is_column = std::ranges::count(table_.schema().fields, id, &NestedField::id) > 0;
                 return key == nullptr || may_share_value(*key, is_column, deletes.file, data.file);
               });
  }

  const TableMetadata& table_;
  std::vector<EntryPtr> global_;
  std::map<std::string, std::vector<EntryPtr>> by_file_;
  std::map<std::int32_t, std::map<PartitionValues, std::vector<EntryPtr>>> by_partition_;
  std::map<std::int32_t, const NestedField*> keys_;
};

/// Reads the manifests of data or of deletes that may match, and gives what `make` makes of each entry that may match.
template <typename Item, typename Make>
std::vector<Item> read_matching(storage::Storage& storage, const TableMetadata& table,
                                const std::vector<const Manifest*>& manifests, const Pruner& pruner,
                                const std::set<std::int32_t>* metrics, const Cancellation& cancellation, Make make) {
  if (manifests.empty()) return {};
  constexpr std::size_t kMostCores = 16;
  const std::size_t threads = std::max(storage::lanes_to(path_of(manifests[0]->location)),
                                       std::min<std::size_t>(std::thread::hardware_concurrency(), kMostCores));
  std::vector<std::vector<Item>> parts(manifests.size());
  in_parallel(manifests.size(), threads, [&](std::size_t index) {
    cancellation.check();
    const Manifest& manifest = *manifests[index];
    const auto location = std::make_shared<const std::string>(manifest.location);
    const auto is_wanted = [&](const PartitionValues& values) { return pruner.may_match(manifest.spec_id, values); };
    read_manifest(storage, table, manifest, {is_wanted, metrics}, [&](ManifestEntry& entry) {
      if (pruner.may_match(entry.file)) parts[index].push_back(make(entry, location));
    });
  });
  std::vector<Item> all;
  for (std::vector<Item>& part : parts) std::ranges::move(part, std::back_inserter(all));
  return all;
}

}  // namespace

std::string only_data_file(const ContentFile& deletes) {
  if (deletes.content != Content::PositionDeletes) return {};
  if (!deletes.referenced_data_file.empty()) return deletes.referenced_data_file;
  const FieldMetrics* paths = deletes.metrics_of(kDeletedPathId);
  return paths != nullptr && paths->lower && paths->lower == paths->upper ? *paths->lower : std::string();
}

std::vector<TaskPtr> plan_files(storage::Storage& storage, const TableMetadata& table,
                                std::span<const Manifest> manifests, const Pruner& pruner,
                                const Cancellation& cancellation, bool keeps_all_metrics) {
  std::vector<const Manifest*> of_data;
  std::vector<const Manifest*> of_deletes;
  for (const Manifest& manifest : manifests) {
    if (!pruner.may_match(manifest)) continue;
    if (manifest.key_metadata) throw lacks_encryption(manifest.location);
    (manifest.holds_deletes ? of_deletes : of_data).push_back(&manifest);
  }
  if (of_data.empty()) return {};

  const auto make_delete = [](ManifestEntry& entry, const std::shared_ptr<const std::string>& manifest) {
    ContentFile& file = entry.file;
    if (is_deletion_vector(file) &&
        (file.referenced_data_file.empty() || !file.content_offset || !file.content_bytes)) {
      throw damaged("manifest", *manifest, "a deletion vector lacks its data file or its place");
    }
    if (file.content == Content::EqualityDeletes && file.equality_ids.empty()) {
      throw damaged("manifest", *manifest, "an equality delete file names no field");
    }
    std::erase_if(file.metrics, [&](const FieldMetrics& each) {
      return each.field_id != kDeletedPathId && std::ranges::count(file.equality_ids, each.field_id) == 0;
    });
    file.metrics.shrink_to_fit();
    return std::make_shared<const ManifestEntry>(std::move(entry));
  };
  DeleteIndex deletes(table);
  for (const EntryPtr& entry :
       read_matching<EntryPtr>(storage, table, of_deletes, pruner, nullptr, cancellation, make_delete)) {
    deletes.add(entry);
  }

  std::set<std::int32_t> metrics = pruner.field_ids();
  deletes.add_keys(metrics);
  const auto make_task = [&](ManifestEntry& entry, const std::shared_ptr<const std::string>& manifest) {
    auto task = std::make_shared<FileTask>();
    task->deletes = deletes.deletes_of(entry);
    task->entry = std::move(entry);
    task->manifest = manifest;
    return task;
  };
  return read_matching<TaskPtr>(storage, table, of_data, pruner, keeps_all_metrics ? nullptr : &metrics, cancellation,
                                make_task);
}

Error lacks_encryption(const std::string& location) {
  return {ErrorCode::Unsupported,
          "the Iceberg table's file " + printable_location(location) + " uses encryption, which Dipper lacks"};
}

}  // namespace dipper::iceberg

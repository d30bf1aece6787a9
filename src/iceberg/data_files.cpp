#include "iceberg/data_files.h"

#include <fmt/format.h>

#include <utility>

#include "common/os/parallel.h"
#include "common/strings/utf8.h"
#include "iceberg/files.h"
#include "iceberg/values.h"
#include "iceberg/worker_scan.h"
#include "lake/partition_name.h"
#include "storage/path.h"

namespace dipper::iceberg {
namespace {

/// Folders' names mean nothing to Iceberg, so a text that would make one too long is cut.
std::string folder_name_part(std::string_view text) {
  constexpr std::size_t kMostBytes = 120;
  for (std::size_t characters = kMostBytes;; characters /= 2) {
    if (std::string part = lake::escape(utf8::prefix(text, characters)); part.size() <= kMostBytes) return part;
  }
}

}  // namespace

std::uint64_t target_file_bytes(const TableMetadata& table) {
  return integer_property(table.properties, "write.target-file-size-bytes", std::int64_t{512} << 20, 1, INT64_MAX);
}

void discard_files(storage::Storage& storage, std::span<const std::string> locations) try {
  if (locations.empty()) return;
  in_parallel(locations.size(), storage::lanes_to(path_of(locations[0])),
              [&](std::size_t index) { storage.remove(path_of(locations[index])); });
} catch (const std::exception&) {
  return;
}

DataFiles::DataFiles(storage::Storage& storage, MetadataPtr table, const std::string& staging_folder)
    : storage_(storage),
      table_(std::move(table)),
      id_(random_uuid()),
      staging_name_(staging_folder.empty() ? "" : storage::base_name(staging_folder)) {
  tag(staging_name_);
}

DataFiles::~DataFiles() {
  if (!staging_path_.empty()) created_.push_back(staging_path_);
  discard_files(storage_, created_);
}

std::string DataFiles::folder_of(const PartitionValues& partition) const {
  if (!staging_name_.empty()) return staging_name_ + "/";
  std::string folder;
  for (std::size_t index = 0; index < partition.size(); ++index) {
    const PartitionField& field = table_->spec().fields[index];
    if (field.transform.kind == Transform::Kind::Void) continue;
    const std::string text = field.transform.human_text(table_->find_field(field.source_id)->type, partition[index]);
    folder += fmt::format("{}={}/", folder_name_part(field.name), folder_name_part(text));
  }
  return folder;
}

void DataFiles::admit(const std::string& partition) {
  constexpr std::size_t kMostPartitions = 100'000;
  const std::scoped_lock lock(mutex_);
  partitions_.insert(partition);
  if (partitions_.size() <= kMostPartitions) return;
  throw Error(ErrorCode::LimitExceeded, fmt::format("the statement writes to more than {} partitions", kMostPartitions),
              Hint{"partition by a transform such as day or bucket, or write the rows in several statements"});
}

DataFiles::NewFile DataFiles::create(PartitionValues partition) {
  const std::string folder = folder_of(partition);
  ContentFile file{.format = "PARQUET", .spec_id = table_->default_spec_id, .partition = std::move(partition)};
  {
    const std::scoped_lock lock(mutex_);
    file.location = new_data_location(*table_, fmt::format("{}{}-{:05}.parquet", folder, id_, created_.size()));
    created_.push_back(file.location);
  }
  std::unique_ptr<storage::Writer> writer = storage_.create(path_of(file.location));
  return {std::move(file), std::move(writer)};
}

void DataFiles::add(ContentFile file) {
  const std::scoped_lock lock(mutex_);
  finished_.push_back(std::move(file));
}

std::vector<ContentFile> DataFiles::take() {
  // A new folder survives only with its entry in its parent.
  const std::string top = storage::parent(path_of(new_data_location(*table_, id_)));
  std::set<std::string> folders;
  std::set<std::string> paths;
  for (const ContentFile& file : finished_) {
    std::string path = *paths.insert(path_of(file.location)).first;
    while (storage::is_within(path, top) && folders.insert(storage::parent(path)).second) path = storage::parent(path);
  }
  for (const std::string& folder : folders) storage_.sync(folder);
  if (!staging_path_.empty()) {
    // What is left are the workers' reports, and the files of attempts that did not count.
    std::vector<std::string> left;
    for (const storage::Entry& entry : storage_.list(staging_path_)) {
      if (std::string path = storage::child(staging_path_, entry.name); !paths.contains(path)) left.push_back(path);
    }
    discard_files(storage_, left);
    if (!folders.contains(staging_path_)) storage_.remove_if_empty(staging_path_);
  }
  staging_path_.clear();
  created_.clear();
  return std::exchange(finished_, {});
}

std::string DataFiles::workers_metadata() const {
  Properties properties = table_->properties;
  std::erase_if(properties, [](const auto& property) { return !property.first.starts_with("write."); });
  return metadata_for_worker(*table_, std::move(properties));
}

std::string DataFiles::open_staging() {
  staging_path_ = path_of(new_data_location(*table_, id_));
  storage_.make_folder(staging_path_);
  return staging_path_;
}

std::string DataFiles::report() {
  std::vector<ManifestEntry> entries;
  for (ContentFile& file : take()) entries.push_back({.file = std::move(file)});
  if (entries.empty()) return {};
  const std::string location = new_data_location(*table_, fmt::format("{}/{}.avro", staging_name_, id_));
  return write_manifest(storage_, *table_, location, entries).location;
}

void DataFiles::adopt(const std::string& report) {
  const Manifest manifest{
      .location = report, .spec_id = table_->default_spec_id, .snapshot_id = 0, .sequence_number = 0};
  read_manifest(storage_, *table_, manifest, {}, [&](ManifestEntry& entry) { add(std::move(entry.file)); });
}

}  // namespace dipper::iceberg

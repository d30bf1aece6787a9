#include "tables/folder/table_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/files/format.h"
#include "lake/foreign_folder.h"
#include "settings/files.h"
#include "storage/path.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"

namespace dipper::tables {

TableWriter::TableWriter(const ReadScope& scope, Transaction& transaction, catalog::Table table)
    : scope_(scope),
      transaction_(transaction),
      commit_(transaction.at(table.location)),
      table_(std::move(table)),
      layout_(layout_of(scope, table_)) {
  refuse_unwritable(table_);
}

std::string TableWriter::include(const std::string& partition) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = folders_.find(partition); known != folders_.end()) return known->second;
  if (folders_.empty() && table_.external) {
    lake::refuse_foreign_folder(scope_.stores.lake_at(table_.location).storage(), table_.location);
  }
  const auto stored = partition.empty() || table_.id == 0
                          ? std::nullopt
                          : scope_.stores.catalog_of(table_).partitions().find(table_.id, partition);
  if (stored && stored->has_own_format() && own_formats_ == OwnFormats::Refused) throw in_own_format(table_, *stored);
  const std::string folder = folder_of(table_, stored.value_or(catalog::Partition{partition}));
  if (!stored && !partition.empty()) check_new_partition(partition, folder);
  return folders_[partition] = folder;
}

void TableWriter::check_new_partition(const std::string& name, const std::string& folder) {
  const std::int64_t most = scope_.settings.get(settings::kMaxDynamicPartitions);
  if (++new_partitions_ > most) {
    throw Error(ErrorCode::LimitExceeded,
                fmt::format("the statement makes more than {} partitions of `{}`", most, table_.name),
                Hint{"check that the keys are the query's last columns, or raise hive.exec.max.dynamic.partitions"});
  }
  const std::vector<catalog::TableLocation> there = scope_.stores.catalog_of(table_).tables().located_at(folder);
  if (std::ranges::count(there, table_.id, &catalog::TableLocation::table_id) == 0) return;
  throw Error(ErrorCode::AlreadyExists,
              fmt::format("the folder for {} is the location of another partition of `{}`", name, table_.name),
              Hint{"add this one first, with ALTER TABLE ... ADD PARTITION ... LOCATION"});
}

std::string TableWriter::new_name() {
  return commit_.new_name(engine::file_format(table_.serde).suffix(layout_->definition, table_.hidden));
}

engine::FileTarget::Staging TableWriter::open_staging() {
  const auto adopt = [this](const std::string& partition, const std::string& path) {
    commit_.take(root_of(table_), include(partition), new_name(), path, lake::Commit::Source::Spent);
  };
  const std::size_t known = table_.id == 0 ? 0 : partitions_of(scope_.stores.catalog_of(table_), table_).size();
  Properties stores;
  scope_.stores.lake_at(table_.location).storage().carry(table_.location, stores);
  return {commit_.make_staging_folder(root_of(table_)),
          known + 1 + folders_.size() + scope_.settings.get(settings::kMaxDynamicPartitions), std::move(stores), adopt};
}

std::uint64_t TableWriter::write(engine::Job rows) {
  storage::Storage& storage = scope_.stores.lake_at(table_.location).storage();
  engine::FileTarget target{*layout_, [&](const std::string& partition) { include(partition); },
                            [&](const std::string& partition) {
                              return storage.create(commit_.stage(root_of(table_), include(partition), new_name()));
                            }};
  if (!table_.temporary) target.open_staging = [this] { return open_staging(); };
  return scope_.executor.connection().write(std::move(rows), target);
}

std::vector<lake::Partition> TableWriter::partitions() const {
  std::vector<lake::Partition> partitions;
  for (const auto& [name, folder] : folders_) partitions.push_back({name, folder});
  return partitions;
}

void TableWriter::remove(const lake::DataFile& file) {
  commit_.remove(root_of(table_), include(file.partition->name), file.file);
}

void TableWriter::replace_written() {
  std::vector<std::string> folders;
  for (const auto& [name, folder] : folders_) folders.push_back(folder);
  empty_folders(scope_, transaction_, table_, folders);
}

void TableWriter::record(std::int64_t table_id) {
  catalog::Catalog& catalog = scope_.stores.catalog_of(table_);
  forget_statistics(catalog, table_);
  if (table_.partition_keys.empty()) return;
  std::vector<std::string> names;
  for (const auto& [name, folder] : folders_) names.push_back(name);
  std::map<std::string, catalog::Partition> stored = catalog.partitions().find_all(table_id, names);
  for (const auto& [name, folder] : folders_) {
    const auto [partition, is_new] = stored.try_emplace(name, name);
    const bool has_own_format = partition->second.has_own_format();
    if (folder_of(table_, partition->second) != folder || (has_own_format && own_formats_ == OwnFormats::Refused)) {
      throw changed_meanwhile(table_);
    }
    if (is_new || has_own_format || !partition->second.statistics.empty()) {
      catalog::Partition written = partition_at(table_, name, folder);
      if (own_formats_ == OwnFormats::Kept) written.format = partition->second.format;
      catalog.partitions().put(table_id, written);
    }
  }
}

}  // namespace dipper::tables

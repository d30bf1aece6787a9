#include "lake/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/utf8.h"
#include "lake/file_index.h"
#include "storage/path.h"

namespace dipper::lake {

Table::Table(std::shared_ptr<const Layout> layout, Partitions partitions, Lister list,
             std::shared_ptr<const Snapshot> snapshot, std::shared_ptr<Counters> counters, NoticeSink notice,
             bool is_private)
    : layout_(std::move(layout)),
      partitions_(std::move(partitions)),
      list_(std::move(list)),
      snapshot_(std::move(snapshot)),
      counters_(std::move(counters)),
      notice_(std::move(notice)),
      is_private_(is_private) {}

Table::Table(std::shared_ptr<const Layout> layout, std::shared_ptr<const FileIndex> index,
             std::shared_ptr<Counters> counters, NoticeSink notice, bool is_private)
    : Table(
          std::move(layout), [](const catalog::PartitionFilter& /*filter*/) { return std::vector<Partition>(1); },
          nullptr, nullptr, std::move(counters), std::move(notice), is_private) {
  index_ = std::move(index);
}

std::shared_ptr<const Table> Table::on_worker(std::shared_ptr<const Layout> layout, const std::vector<DataFile>& files,
                                              bool is_exact, storage::Storage& storage,
                                              std::shared_ptr<Counters> counters, NoticeSink notice) {
  Table whole(std::move(layout), nullptr, nullptr, nullptr, std::move(counters), std::move(notice),
              /*is_private=*/false);
  whole.storage_ = &storage;
  return whole.only(files, is_exact);
}

std::unique_ptr<storage::Reader> Table::open(const DataFile& file) const {
  if (index_) return index_->open(file);
  return snapshot_ ? snapshot_->open(file.file) : open_without_log(*storage_, file.file);
}

Properties Table::carried_settings(const std::vector<DataFile>& files) const {
  if (index_) return index_->carried_settings(files);
  std::set<std::string_view> stores;
  Properties settings;
  for (const DataFile& each : files) {
    if (stores.insert(storage::store_of(each.file.path)).second) snapshot_->storage().carry(each.file.path, settings);
  }
  return settings;
}

std::vector<DataFile> Table::files(std::span<const Partition> partitions) const {
  if (index_) return partitions.empty() ? std::vector<DataFile>() : index_->files();
  const std::scoped_lock lock(mutex_);
  std::vector<Partition> unlisted;
  for (const Partition& partition : partitions) {
    if (!snapshot_) listed_.try_emplace(partition.name);
    if (!listed_.contains(partition.name)) unlisted.push_back(partition);
  }
  auto next = unlisted.begin();
  for (Listing& listing : unlisted.empty() ? std::vector<Listing>() : list_(unlisted)) {
    const auto partition = std::make_shared<const Partition>(*next++);
    std::vector<DataFile>& files = listed_[partition->name];
    for (File& file : listing.files) {
      if (file.stamp.size > 0) files.push_back({std::move(file), partition, next_id_++});
    }
  }
  std::vector<DataFile> all;
  for (const Partition& each : partitions) std::ranges::copy(listed_.at(each.name), std::back_inserter(all));
  return all;
}

void Table::remark_on(const DataFile& file, std::string_view remark) const {
  if (!remarked_.test_and_set()) notice_(fmt::format("in {}, {}", utf8::repair(file.file.path), remark));
}

std::vector<DataFile> Table::files_with(std::vector<std::int64_t> ids) const {
  std::ranges::sort(ids);
  if (index_) return index_->files_with(ids);
  const std::scoped_lock lock(mutex_);
  std::vector<DataFile> found;
  for (const auto& [name, files] : listed_) {
    std::ranges::copy_if(files, std::back_inserter(found),
                         [&](const DataFile& file) { return std::ranges::binary_search(ids, file.id); });
  }
  return found;
}

std::shared_ptr<const Table> Table::only(const std::vector<DataFile>& files, bool is_exact) const {
  if (index_) {
    auto table = std::make_shared<Table>(layout_, index_->only(files), counters_, notice_, is_private_);
    table->is_exact_ = is_exact;
    return table;
  }
  std::map<std::string, std::vector<DataFile>> listed;
  for (const DataFile& file : files) listed[file.partition->name].push_back(file);
  std::vector<Partition> partitions;
  for (const auto& [name, each] : listed) partitions.push_back(*each[0].partition);
  auto table = std::make_shared<Table>(
      layout_, [partitions](const catalog::PartitionFilter& /*filter*/) { return partitions; }, list_, snapshot_,
      counters_, notice_, is_private_);
  table->storage_ = storage_;
  table->listed_ = std::move(listed);
  table->is_exact_ = is_exact;
  return table;
}

}  // namespace dipper::lake

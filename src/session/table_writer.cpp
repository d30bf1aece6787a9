#include "session/table_writer.h"

#include <fmt/format.h>

#include "session/file_tables.h"
#include "session/folders.h"
#include "storage/path.h"

namespace dipper::session {

TableWriter::TableWriter(State& state, Transaction& transaction, catalog::Table table)
    : state_(state),
      transaction_(transaction),
      commit_(transaction.at(table.location)),
      table_(std::move(table)),
      layout_(state.layout(table_)) {}

std::string TableWriter::include(const std::string& partition) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = folders_.find(partition); known != folders_.end()) return known->second;
  const auto stored = partition.empty() ? std::nullopt : state_.catalog_of(table_).find_partition(table_.id, partition);
  const std::string folder = folder_of(table_, stored.value_or(catalog::Partition{partition}));
  if (!stored && !partition.empty()) check_new_partition(partition, folder);
  return folders_[partition] = folder;
}

void TableWriter::check_new_partition(const std::string& name, const std::string& folder) {
  const std::int64_t most = state_.settings.number("hive.exec.max.dynamic.partitions");
  if (++new_partitions_ > most) {
    throw Error(ErrorCode::LimitExceeded,
                fmt::format("the statement makes more than {} partitions of `{}`", most, table_.name),
                Hint{"check that the keys are the query's last columns, or raise hive.exec.max.dynamic.partitions"});
  }
  if (!placed_) {
    placed_.emplace();
    for (const catalog::Place& place : state_.catalog_of(table_).places()) {
      if (place.table_id == table_.id) placed_->insert(place.location);
    }
  }
  if (!placed_->contains(folder)) return;
  throw Error(ErrorCode::AlreadyExists,
              fmt::format("the folder for {} is the location of another partition of `{}`", name, table_.name),
              Hint{"add this one first, with ALTER TABLE ... ADD PARTITION ... LOCATION"});
}

std::string TableWriter::stage(const std::string& partition) {
  return commit_.stage(root_of(table_), include(partition), layout_->text ? "" : ".parquet");
}

engine::FileTarget::Workshop TableWriter::open_workshop() {
  const auto adopt = [this](const std::string& partition, const std::string& path) {
    storage::Storage& storage = state_.lake_at(table_.location).storage();
    // A partition outside the table's folder may lie on another disk.
    const std::string staged = stage(partition);
    storage::is_within(staged, root_of(table_)) ? storage.move(path, staged) : storage.copy(path, staged, true);
  };
  return {commit_.make_workshop(root_of(table_)),
          partitions_of(state_.catalog_of(table_), table_).size() + folders_.size() +
              state_.settings.number("hive.exec.max.dynamic.partitions"),
          adopt};
}

std::uint64_t TableWriter::write(engine::Job rows) {
  storage::Storage& storage = state_.lake_at(table_.location).storage();
  engine::FileTarget target{*layout_, [&](const std::string& partition) { include(partition); },
                            [&](const std::string& partition) { return storage.create(stage(partition)); }};
  if (!table_.temporary) target.open_workshop = [this] { return open_workshop(); };
  return state_.connection->write(std::move(rows), target);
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
  empty_folders(state_, transaction_, table_, folders);
}

void TableWriter::record(std::int64_t table_id) {
  catalog::Catalog& catalog = state_.catalog_of(table_);
  forget_statistics(catalog, table_);
  for (const auto& [name, folder] : folders_) {
    if (name.empty()) continue;
    const std::optional<catalog::Partition> stored = catalog.find_partition(table_id, name);
    if (folder_of(table_, stored.value_or(catalog::Partition{name})) != folder) throw changed_meanwhile(table_);
    if (!stored || !stored->statistics.empty()) catalog.put_partition(table_id, partition_at(table_, name, folder));
  }
}

}  // namespace dipper::session

#include "tables/folder/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "lake/foreign_folder.h"
#include "lake/partition_name.h"
#include "storage/path.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"

namespace dipper::tables {

TableListing::TableListing(const CatalogScope& scope, catalog::Table table,
                           std::shared_ptr<const lake::Snapshot> snapshot)
    : scope_(scope),
      table_(std::move(table)),
      name_(display_name(scope, table_)),
      snapshot_(std::move(snapshot)),
      notice_(scope.context.notice_once()),
      was_known_mixed_(scope.context.instance.mixed_tables().contains(table_.location)) {}

std::vector<catalog::Partition> TableListing::registered(const catalog::PartitionFilter& filter) {
  find_log_above();
  std::vector<catalog::Partition> found = partitions_of(scope_.stores.catalog_of(table_), table_, filter);
  if (snapshot_->is_behind(table_.location)) throw changed_meanwhile(table_);
  if (found.empty()) remark_on_no_partitions();
  return found;
}

std::vector<lake::Partition> TableListing::partitions(const catalog::PartitionFilter& filter) {
  std::vector<lake::Partition> found;
  for (const catalog::Partition& each : registered(filter)) {
    if (each.has_own_format()) {
      // A catalog may give more than the filter asks for.
      if (!filter.test.passes(lake::partition_values(each.name))) continue;
      if (was_known_mixed_) throw in_own_format(table_, each);
      scope_.context.instance.mixed_tables().add(table_.location);
      throw Error(ErrorCode::Conflict, fmt::format("the partitions of `{}` turned out to differ in format", name_),
                  Hint{"nothing was written: run the statement again"});
    }
    found.push_back({each.name, folder_of(table_, each)});
  }
  return found;
}

std::vector<lake::Listing> TableListing::list(std::span<const lake::Partition> partitions) {
  using Reach = lake::Snapshot::Reach;
  find_log_above();
  const std::scoped_lock lock(mutex_);
  const bool is_whole_table = table_.partition_keys.empty();
  const Reach reach = table_.external && is_whole_table ? Reach::DataOfStream : Reach::Data;
  std::vector<std::string> folders;
  std::ranges::transform(partitions, std::back_inserter(folders), &lake::Partition::folder);
  std::vector<lake::Listing> listings = snapshot_->list(folders, reach);
  if (!log_ && listings.at(0).has_stream_log) {
    log_.emplace(snapshot_->storage(), table_.location);
    listings = snapshot_->list(folders, reach);
  }

  std::set<std::string> vacant;
  auto folder = folders.begin();
  for (lake::Listing& listing : listings) {
    if (listing.files.empty()) vacant.insert(storage::is_within(*folder, table_.location) ? table_.location : *folder);
    if (log_) drop_uncommitted(*folder, listing.files);
    ++folder;
  }
  for (const std::string& location : vacant) remark_on_vacant(location);
  if (is_whole_table) remark_on_keys(listings.at(0));
  return listings;
}

void TableListing::find_log_above() {
  const std::scoped_lock lock(mutex_);
  const bool may_be_above = !table_.partition_keys.empty() || table_.location.find('=') != std::string::npos;
  if (has_looked_above_ || !table_.external || !may_be_above) return;
  if (const std::optional<std::string> folder = lake::find_stream_folder(snapshot_->storage(), table_.location)) {
    log_.emplace(snapshot_->storage(), *folder);
  }
  has_looked_above_ = true;
}

void TableListing::drop_uncommitted(const std::string& folder, std::vector<lake::File>& files) const {
  if (std::erase_if(files, [&](const lake::File& file) { return !log_->counts(file.path); }) > 0 && files.empty()) {
    notice_(fmt::format("`{}` reads none of the files in {}, because Spark's {} lists none of them", name_,
                        utf8::repair(folder), lake::kStreamLogFolder));
  }
}

void TableListing::remark_on_no_partitions() const {
  if (scope_.stores.catalog_of(table_).partitions().any(table_.id)) return;
  const auto is_folder = [](const storage::Entry& entry) { return entry.is_folder && !lake::is_hidden(entry.name); };
  if (std::ranges::none_of(snapshot_->storage().list(table_.location), is_folder)) {
    return remark_on_vacant(table_.location);
  }
  scope_.context.notice(fmt::format(
      "`{0}` has folders but no partitions, so it has no rows; MSCK REPAIR TABLE {0} registers them", name_));
}

void TableListing::remark_on_keys(const lake::Listing& listing) const {
  const auto keyed = std::ranges::find_if(listing.folders, [](const std::string& folder) {
    return storage::base_name(folder).find('=') != std::string::npos;
  });
  if (keyed == listing.folders.end()) return;
  notice_(fmt::format("`{}` has no PARTITIONED BY, but its folder holds {}; the files there are read without that key",
                      name_, excerpt(storage::base_name(*keyed))));
}

void TableListing::remark_on_vacant(const std::string& location) const {
  // A table without an id is Dipper's own, or is being created.
  if (table_.id == 0 || table_.hidden || (location == table_.location && !has_chosen_location(scope_, table_))) return;
  std::optional<std::string> doubt = doubt_about(snapshot_->storage(), location);
  // CREATE TABLE makes a folder that is missing, so a misspelt location is an empty one by now.
  if (!doubt && table_.external && table_.partition_keys.empty() && snapshot_->storage().list(location).empty()) {
    doubt = fmt::format("the LOCATION {} is empty", utf8::repair(location));
  }
  if (doubt) notice_(fmt::format("`{}` finds no files: {}", name_, *doubt));
}

}  // namespace dipper::tables

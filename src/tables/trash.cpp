#include "tables/trash.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "common/strings/text.h"
#include "storage/path.h"

namespace dipper::tables {
namespace {

using catalog::TrashEntry;

bool share_disk(const std::string& left, const std::string& right) {
  struct stat first{};
  struct stat second{};
  return stat(left.c_str(), &first) == 0 && stat(right.c_str(), &second) == 0 && first.st_dev == second.st_dev;
}

}  // namespace

std::int64_t trash_clock() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

bool uses_trash(const WriteScope& scope, const catalog::Table& table) {
  return table.id != 0 && !table.temporary && !has(table, Capability::Query) && !scope.writes.keeps_files &&
         scope.settings.trash_interval().count() > 0 && !boolean_property(table.properties, "auto.purge", false) &&
         !boolean_property(table.properties, "skip.trash", false);
}

std::string trash_location(const CatalogScope& scope, const std::string& origin, const std::string& name) {
  const std::string outer = origin == storage::store_of(origin) ? origin : storage::parent(origin);
  const std::string home = scope.context.instance.home();
  const bool lies_beside = !storage::store_of(origin).empty() ||
                           (!share_disk(origin, home) && share_disk(origin, outer) && access(outer.c_str(), W_OK) == 0);
  return lies_beside ? storage::child(outer, fmt::format("{}-{}", kTrashFolder, name))
                     : storage::child(storage::child(home, kTrashFolder), name);
}

bool is_in_trash(std::string_view path) {
  return std::ranges::any_of(split(path, '/'), [](std::string_view name) { return name.starts_with(kTrashFolder); });
}

bool is_still_read(const CatalogScope& scope, const TrashEntry& entry) {
  return scope.catalog.commits().find(entry.commit).has_value();
}

bool try_lock_entry(ByteLocks& locks, const TrashEntry& entry) {
  return lake::try_lock_name(locks, "trash " + entry.id);
}

void expire_trash(const CatalogScope& scope, const std::function<bool(const TrashEntry&)>& is_chosen) {
  for (TrashEntry& entry : scope.catalog.trash().list(INT64_MAX)) {
    if (!is_chosen(entry)) continue;
    entry.expiry = 0;
    scope.catalog.trash().put(entry);
  }
}

void empty_expired_trash(const CatalogScope& scope, TrashReach reach) {
  const auto is_remote = [](const TrashEntry::Folder& folder) { return !storage::store_of(folder.location).empty(); };
  for (const TrashEntry& entry : scope.catalog.trash().list(trash_clock())) {
    if (reach == TrashReach::ThisMachine && std::ranges::any_of(entry.folders, is_remote)) continue;
    try {
      lake::Lake& lake = scope.stores.lake_for(entry.user);
      ByteLocks locks = lake.locks();
      if (is_still_read(scope, entry)) lake.tidy(scope.context.notice_once());
      if (is_still_read(scope, entry) || !try_lock_entry(locks, entry)) continue;
      for (const TrashEntry::Folder& folder : entry.folders) lake.storage().remove(folder.location);
      scope.catalog.trash().remove(entry.id);
    } catch (const Error& error) {
      scope.context.cancellation.check();
      scope.context.notice_once()(fmt::format("expired files stay in the trash: {}", error.what()));
    }
  }
}

void forget_role_in_trash(const CatalogScope& scope, const std::string& role) {
  const std::string principal = "ROLE " + role;
  for (TrashEntry& entry : scope.catalog.trash().list(INT64_MAX)) {
    std::size_t erased = std::erase_if(entry.grants, [&](const auto& grant) { return grant.principal == principal; });
    for (catalog::Mask& mask : entry.masks) erased += std::erase(mask.except, principal);
    if (erased > 0) scope.catalog.trash().put(entry);
  }
}

}  // namespace dipper::tables

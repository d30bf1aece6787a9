#include "session/tables/trash.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "common/strings/text.h"
#include "storage/path.h"

namespace dipper::session {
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

bool uses_trash(State& state, const catalog::Table& table) {
  return table.id != 0 && !table.temporary && table.kind != catalog::Table::Kind::View && !state.keeps_files &&
         state.settings.trash_interval().count() > 0 && !boolean_property(table.properties, "auto.purge", false) &&
         !boolean_property(table.properties, "skip.trash", false);
}

std::string trash_location(State& state, const std::string& origin, const std::string& name) {
  const std::string outer = origin == storage::store_of(origin) ? origin : storage::parent(origin);
  const std::string home = state.service.home();
  const bool lies_beside = !storage::store_of(origin).empty() ||
                           (!share_disk(origin, home) && share_disk(origin, outer) && access(outer.c_str(), W_OK) == 0);
  return lies_beside ? storage::child(outer, fmt::format("{}-{}", kTrashFolder, name))
                     : storage::child(storage::child(home, kTrashFolder), name);
}

bool is_in_trash(std::string_view path) {
  return std::ranges::any_of(split(path, '/'), [](std::string_view name) { return name.starts_with(kTrashFolder); });
}

bool is_still_read(State& state, const TrashEntry& entry) {
  return std::ranges::count(state.catalog.commit_log().commits, entry.commit, &catalog::Commit::id) > 0;
}

bool try_lock_entry(ByteLocks& locks, const TrashEntry& entry) {
  return lake::try_lock_name(locks, "trash " + entry.id);
}

void expire_trash(State& state, const std::function<bool(const TrashEntry&)>& is_chosen) {
  for (TrashEntry& entry : state.catalog.trash(INT64_MAX)) {
    if (!is_chosen(entry)) continue;
    entry.expiry = 0;
    state.catalog.put_trash(entry);
  }
}

void empty_expired_trash(State& state, TrashReach reach) {
  const auto is_remote = [](const TrashEntry::Folder& folder) { return !storage::store_of(folder.location).empty(); };
  for (const TrashEntry& entry : state.catalog.trash(trash_clock())) {
    if (reach == TrashReach::ThisMachine && std::ranges::any_of(entry.folders, is_remote)) continue;
    try {
      lake::Lake& lake = state.depot.lake_for(entry.user);
      ByteLocks locks = lake.locks();
      if (is_still_read(state, entry)) lake.tidy(state.notice_once());
      if (is_still_read(state, entry) || !try_lock_entry(locks, entry)) continue;
      for (const TrashEntry::Folder& folder : entry.folders) lake.storage().remove(folder.location);
      state.catalog.remove_trash(entry.id);
    } catch (const Error& error) {
      state.cancellation.check();
      state.notice_once()(fmt::format("expired files stay in the trash: {}", error.what()));
    }
  }
}

void forget_role_in_trash(State& state, const std::string& role) {
  const std::string principal = "ROLE " + role;
  for (TrashEntry& entry : state.catalog.trash(INT64_MAX)) {
    std::size_t erased = std::erase_if(entry.grants, [&](const auto& grant) { return grant.principal == principal; });
    for (catalog::Mask& mask : entry.masks) erased += std::erase(mask.except, principal);
    if (erased > 0) state.catalog.put_trash(entry);
  }
}

}  // namespace dipper::session

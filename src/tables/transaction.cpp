#include "tables/transaction.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "settings/files.h"
#include "storage/path.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/sharing.h"
#include "tables/trash.h"

namespace dipper::tables {

using catalog::Table;
using namespace std::chrono_literals;

Transaction::~Transaction() {
  for (auto& [lake, commit] : commits_) {
    try {
      commit.settle();
    } catch (const Error& error) {
      scope_.context.notice(fmt::format("a later statement will clear away this one's files: {}", error.what()));
    }
  }
}

lake::Commit& Transaction::at(const std::string& location) {
  lake::Lake& lake = scope_.stores.lake_at(location);
  return commits_.try_emplace(&lake, lake).first->second;
}

void Transaction::lock(const std::vector<Table>& tables) {
  locked_ = tables;
  // Every writer takes its locks in one order, so none waits for another that waits for it.
  std::map<std::string, const Table*> in_order;
  for (const Table& table : tables) {
    if (has(table, Capability::Folders) && !table.location.empty()) in_order.emplace(root_of(table), &table);
  }
  for (const auto& [location, table] : in_order) {
    wait_for_lock(scope_, fmt::format("another writer of `{}`", table->name),
                  [&] { return at(location).try_lock(location); });
  }
  // The last holder of a lock may have been killed.
  if (!in_order.empty()) scope_.catalog.catch_up();
  std::map<lake::Lake*, std::set<std::string>> stores;
  for (const auto& [location, table] : in_order) {
    stores[&scope_.stores.lake_at(location)].emplace(storage::store_of(location));
    scope_.snapshots.note_locked(location);
  }
  for (const auto& [lake, reached] : stores) lake->tidy(scope_.context.notice_once(), reached);

  const auto essentials = [](const Table& table) {
    return std::tie(table.id, table.location, table.external, table.columns, table.serde, table.serde_properties,
                    table.input_format);
  };
  for (const Table& table : tables) {
    if (table.id == 0 || table.hidden || !has(table, Capability::Folders)) continue;
    const std::optional<Table> now = scope_.stores.catalog_of(table).tables().find(table.database, table.name);
    if (!now || essentials(*now) != essentials(table)) throw changed_meanwhile(table);
  }
}

void wait_for_lock(const CatalogScope& scope, const std::string& holder, const std::function<bool()>& try_lock) {
  const auto began = std::chrono::steady_clock::now();
  const std::chrono::milliseconds timeout(scope.settings.get(settings::kLockTimeoutMs));
  for (bool has_said = false; !try_lock(); std::this_thread::sleep_for(2ms)) {
    scope.context.cancellation.check();
    scope.context.cancellation.note_wait(began);
    const auto waited = std::chrono::steady_clock::now() - began;
    if (waited >= timeout) {
      throw Error(ErrorCode::LimitExceeded, fmt::format("{} has not ended within {} ms", holder, timeout.count()),
                  Hint{"nothing was written: run the statement again, or raise dipper.lock.timeout.ms"});
    }
    if (waited > 2s && !std::exchange(has_said, true)) scope.context.notice("waiting for " + holder);
  }
}

catalog::TrashEntry* Transaction::entry_for(const Table& table) {
  if (operation_.empty() || !uses_trash(scope_, table)) return nullptr;
  return &discarded_.try_emplace(table.id, catalog::TrashEntry{.operation = operation_, .table = table}).first->second;
}

void Transaction::discard(const Table& table, const std::string& folder) {
  catalog::TrashEntry* entry = owns_files(table) ? entry_for(table) : nullptr;
  const std::string origin = lake::Commit::root_for(table.location, folder);
  if (entry != nullptr && std::ranges::count(entry->folders, origin, &catalog::TrashEntry::Folder::origin) == 0) {
    entry->folders.push_back({origin});
  }
}

void Transaction::discard_table(const Table& table) {
  if (catalog::TrashEntry* entry = entry_for(table)) entry->is_dropped = true;
}

void Transaction::purge(const Table& table) {
  if (!table.temporary) purged_.insert(table.id);
}

void Transaction::direct_to_trash(catalog::TrashEntry& entry) {
  lake::Commit& commit = at(entry.table.location);
  entry.commit = commit.id();
  entry.id = fmt::format("{}-{}", commit.id(), entry.table.id);
  entry.user = scope_.stores.lake().user();
  for (catalog::TrashEntry::Folder& folder : entry.folders) {
    folder.location =
        trash_location(scope_, folder.origin, fmt::format("{}-{}", entry.id, &folder - entry.folders.data()));
    folder.files = commit.keep_removed(folder.origin, folder.location);
  }
  std::erase_if(entry.folders, [](const auto& folder) { return folder.files == 0; });
}

void Transaction::record_trash() {
  catalog::Catalog& catalog = scope_.catalog;
  if (!purged_.empty()) expire_trash(scope_, [&](const auto& entry) { return purged_.contains(entry.table.id); });
  for (auto& [id, entry] : discarded_) {
    if (!entry.is_dropped && entry.folders.empty()) continue;
    if (has(entry.table, Capability::Snapshots)) {
      // Other engines' writers take no lock here, and the files of a later commit would not be in the trash.
      std::optional<Table> now = catalog.tables().find(entry.table.database, entry.table.name);
      if (!now || now->id != id || (!entry.folders.empty() && now->properties != entry.table.properties)) {
        throw changed_meanwhile(entry.table);
      }
      entry.table = std::move(*now);
    }
    entry.time = trash_clock();
    entry.expiry = entry.time + scope_.settings.trash_interval().count();
    entry.grants = catalog.grants().on(catalog::table_object(id));
    entry.masks = catalog.masks().list(id);
    if (entry.is_dropped) {
      entry.partitions = catalog.partitions().list(id, {});
      entry.indexes = catalog.indexes().list(id);
    }
    catalog.trash().put(entry);
  }
  scope_.writes.has_used_trash = scope_.writes.has_used_trash || !purged_.empty() || !discarded_.empty();
}

void Transaction::commit(const std::function<void()>& edit) {
  scope_.policies.check_again();
  for (auto& [id, entry] : discarded_) direct_to_trash(entry);
  for (auto& [lake, commit] : commits_) commit.publish();
  scope_.context.cancellation.check();
  scope_.stores.transact([&] {
    record_trash();
    edit();
    for (auto& [lake, commit] : commits_) {
      refuse_shared_folders(scope_, commit.changed_folders(), locked_);
      commit.decide();
    }
  });
}

}  // namespace dipper::tables

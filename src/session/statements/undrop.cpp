// UNDROP TABLE, SHOW TRASH and PURGE.
#include <fmt/format.h>

#include <algorithm>

#include "session/statements/statements.h"
#include "session/tables/file_tables.h"
#include "session/tables/folders.h"
#include "session/tables/trash.h"
#include "storage/path.h"

namespace dipper::session {
namespace {

using catalog::Table;
using catalog::TrashEntry;

/// The table's owner at that time may, and administrators.
bool may_use(State& state, const TrashEntry& entry) {
  if (!state.access.checks_grants() || state.access.is_admin()) return true;
  return std::ranges::any_of(entry.grants, [&](const catalog::Grant& grant) {
    return grant.privilege == "OWNER" && state.access.authorizer()->principals().contains(grant.principal);
  });
}

/// Oldest first.
std::vector<TrashEntry> usable_entries(State& state) {
  std::vector<TrashEntry> entries = state.catalog.trash(INT64_MAX);
  std::erase_if(entries,
                [&](const TrashEntry& entry) { return entry.expiry <= trash_clock() || !may_use(state, entry); });
  return entries;
}

bool is_named(const TrashEntry& entry, const State::TableKey& key) {
  return entry.table.database == key.first && entry.table.name == key.second;
}

TrashEntry last_dropped(State& state, const hiveql::TableName& name) {
  std::vector<TrashEntry> entries = usable_entries(state);
  std::erase_if(entries,
                [&](const TrashEntry& entry) { return !entry.is_dropped || !is_named(entry, state.key_of(name)); });
  if (!entries.empty()) return std::move(entries.back());
  throw Error(ErrorCode::UnknownTable, fmt::format("the trash has no table `{}`", name.name),
              Hint{"SHOW TRASH lists what it keeps; PURGE and fs.trash.interval end that"}, name.position);
}

void require_free_name(State& state, const Table& table) {
  if (!state.catalog.find_table(table.database, table.name)) return;
  throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` already exists", table.name),
              Hint{"rename it first, with ALTER TABLE ... RENAME TO"});
}

void bring_back(State& state, Transaction& transaction, const Table& table, const TrashEntry::Folder& folder) {
  const auto listed =
      state.snapshot_at(table.location)->list(std::array{folder.location}, lake::Snapshot::Reach::Everything);
  if (listed[0].files.size() != folder.files) {
    throw Error(ErrorCode::Storage,
                fmt::format("{} has {} files, but `{}` had {}", folder.location, listed[0].files.size(), table.name,
                            folder.files),
                Hint{"make the table again, and take what is left with LOAD DATA"});
  }
  move_folder(state, transaction, {.name = table.name, .location = folder.location}, folder.location, table,
              folder.origin);
}

/// A metastore's table comes back under a new id.
void restore_definition(State& state, const TrashEntry& entry) {
  Table table = entry.table;
  if (state.depot.has_metastore()) table.id = 0;
  state.require_database(table.database);
  const std::int64_t id = state.catalog.put_table(table);
  for (const catalog::Partition& partition : entry.partitions) state.catalog.put_partition(id, partition);
  for (catalog::Grant grant : entry.grants) {
    grant.object = catalog::table_object(id);
    state.catalog.put_grant(grant);
  }
  for (catalog::Mask mask : entry.masks) {
    mask.table_id = id;
    state.catalog.put_mask(mask);
  }
  for (catalog::Index index : entry.indexes) {
    index.table_id = id;
    state.catalog.put_index(index);
  }
}

}  // namespace

Result run(State& state, const hiveql::UndropTable& undrop) {
  const TrashEntry entry = last_dropped(state, undrop.table);
  const Table& table = entry.table;
  state.require_database(table.database);
  require_free_name(state, table);
  ByteLocks locks = state.depot.lake().locks();
  wait_for_lock(state, fmt::format("a query that began before `{}` was dropped", table.name), [&] {
    state.depot.lake().tidy(state.notice_once());
    return (entry.folders.empty() || !is_still_read(state, entry)) && try_lock_entry(locks, entry);
  });
  Transaction transaction(state);
  transaction.lock({{.database = table.database, .name = table.name, .kind = table.kind, .location = table.location}});
  if (table.kind == Table::Kind::Files) {
    OtherTables(state, {}).check_placing(table, table.location);
    lake::Commit& commit = transaction.at(table.location);
    if (owns_files(table)) {
      commit.make_folder(table.location, table.location);
      for (const catalog::Partition& each : entry.partitions)
        commit.make_folder(table.location, folder_of(table, each));
    }
    commit.redefine(table.location);
  }
  for (const TrashEntry::Folder& folder : entry.folders) bring_back(state, transaction, table, folder);
  transaction.commit([&] {
    if (last_dropped(state, undrop.table).id != entry.id) throw changed_meanwhile(table);
    require_free_name(state, table);
    restore_definition(state, entry);
    state.catalog.remove_trash(entry.id);
  });
  if (!entry.indexes.empty()) state.notice("the table's indexes are empty until ALTER INDEX ... REBUILD");
  return {};
}

Result run(State& state, const hiveql::PurgeTrash& purge) {
  if (purge.table) {
    const std::optional<Table> table = state.find_table(*purge.table);
    state.transact([&] {
      expire_trash(state, [&](const TrashEntry& entry) {
        const bool is_its =
            is_named(entry, state.key_of(*purge.table)) || (table && !table->temporary && table->id == entry.table.id);
        return is_its && may_use(state, entry);
      });
    });
  }
  empty_expired_trash(state, TrashReach::Everywhere);
  return {};
}

Result run(State& state, const hiveql::ShowTrash& /*show*/) {
  const auto time = [&](std::int64_t milliseconds) {
    return Value::of_integer(state.dialect.zone.to_local(milliseconds * 1000));
  };
  std::vector<std::vector<Value>> rows;
  for (const TrashEntry& entry : usable_entries(state)) {
    for (const TrashEntry::Folder& folder :
         entry.folders.empty() ? std::vector<TrashEntry::Folder>(1) : entry.folders) {
      rows.push_back({Value::of_text(entry.table.database), Value::of_text(entry.table.name),
                      Value::of_text(entry.operation), time(entry.time), time(entry.expiry),
                      Value::of_integer(static_cast<std::int64_t>(folder.files)),
                      folder.location.empty() ? Value() : Value::of_text(storage::uri(folder.location))});
    }
  }
  return values_result({{"database", Kind::String},
                        {"table", Kind::String},
                        {"operation", Kind::String},
                        {"removed", Kind::Timestamp},
                        {"expires", Kind::Timestamp},
                        {"files", Kind::BigInt},
                        {"location", Kind::String}},
                       std::move(rows));
}

}  // namespace dipper::session

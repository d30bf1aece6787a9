// UNDROP TABLE, SHOW TRASH and PURGE.
#include <fmt/format.h>

#include <algorithm>

#include "statements/statements.h"
#include "storage/path.h"
#include "tables/folder/file_tables.h"
#include "tables/folder/folders.h"
#include "tables/iceberg/dropping.h"
#include "tables/trash.h"

namespace dipper::statements {
namespace {

using catalog::Table;
using catalog::TrashEntry;

/// The table's owner at that time may, and administrators.
bool may_use(const CatalogScope& scope, const TrashEntry& entry) {
  if (!scope.context.checks_grants() || scope.access.is_admin()) return true;
  return std::ranges::any_of(entry.grants, [&](const catalog::Grant& grant) {
    return grant.privilege == "OWNER" && scope.access.authorizer()->principals().contains(grant.principal);
  });
}

/// Oldest first.
std::vector<TrashEntry> usable_entries(const CatalogScope& scope) {
  std::vector<TrashEntry> entries = scope.catalog.trash().list(INT64_MAX);
  std::erase_if(entries, [&](const TrashEntry& entry) {
    return entry.expiry <= tables::trash_clock() || !may_use(scope, entry);
  });
  return entries;
}

bool is_named(const TrashEntry& entry, const tables::QualifiedName& key) {
  return entry.table.database == key.first && entry.table.name == key.second;
}

TrashEntry last_dropped(const CatalogScope& scope, const hiveql::TableName& name) {
  std::vector<TrashEntry> entries = usable_entries(scope);
  std::erase_if(entries, [&](const TrashEntry& entry) {
    return !entry.is_dropped || !is_named(entry, scope.names.key_of(name));
  });
  if (!entries.empty()) return std::move(entries.back());
  throw Error(ErrorCode::UnknownTable, fmt::format("the trash has no table `{}`", name.name),
              Hint{"SHOW TRASH lists what it keeps; PURGE and fs.trash.interval end that"}, name.position);
}

void require_free_name(const CatalogScope& scope, const Table& table) {
  if (!scope.catalog.tables().find(table.database, table.name)) return;
  throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` already exists", table.name),
              Hint{"rename it first, with ALTER TABLE ... RENAME TO"});
}

void bring_back(const ReadScope& scope, tables::Transaction& transaction, const Table& table,
                const TrashEntry::Folder& folder) {
  const auto listed =
      scope.snapshots.at(table.location)->list(std::array{folder.location}, lake::Snapshot::Reach::Everything);
  if (listed[0].files.size() != folder.files) {
    throw Error(ErrorCode::Storage,
                fmt::format("{} has {} files, but `{}` had {}", folder.location, listed[0].files.size(), table.name,
                            folder.files),
                Hint{"make the table again, and take what is left with LOAD DATA"});
  }
  move_folder(scope, transaction, {.name = table.name, .location = folder.location}, folder.location, table,
              folder.origin);
}

/// A metastore's table comes back under a new id.
void restore_definition(const CatalogScope& scope, const TrashEntry& entry) {
  Table table = entry.table;
  if (scope.stores.has_metastore()) table.id = 0;
  scope.names.require_database(table.database);
  const std::int64_t id = scope.catalog.tables().put(table);
  for (const catalog::Partition& partition : entry.partitions) scope.catalog.partitions().put(id, partition);
  for (catalog::Grant grant : entry.grants) {
    grant.object = catalog::table_object(id);
    scope.catalog.grants().put(grant);
  }
  for (catalog::Mask mask : entry.masks) {
    mask.table_id = id;
    scope.catalog.masks().put(mask);
  }
  for (catalog::Index index : entry.indexes) {
    index.table_id = id;
    scope.catalog.indexes().put(index);
  }
}

}  // namespace

Result run(const WriteScope& scope, const hiveql::UndropTable& undrop) {
  const TrashEntry entry = last_dropped(scope, undrop.table);
  const Table& table = entry.table;
  scope.names.require_database(table.database);
  require_free_name(scope, table);
  ByteLocks locks = scope.stores.lake().locks();
  wait_for_lock(scope, fmt::format("a query that began before `{}` was dropped", table.name), [&] {
    scope.stores.lake().tidy(scope.context.notice_once());
    return (entry.folders.empty() || !is_still_read(scope, entry)) && tables::try_lock_entry(locks, entry);
  });
  tables::Transaction transaction(scope);
  transaction.lock({tables::folder_lock_of(table)});
  if (has(table, Capability::Snapshots) && !entry.folders.empty()) {
    Table owner = table;
    owner.external = false;
    tables::OtherTables(scope, {}).check_placing(owner, table.location);
  }
  if (has(table, Capability::Folders)) {
    tables::OtherTables(scope, {}).check_placing(table, table.location);
    lake::Commit& commit = transaction.at(table.location);
    if (tables::owns_files(table)) {
      commit.make_folder(table.location, table.location);
      for (const catalog::Partition& each : entry.partitions) {
        commit.make_folder(table.location, tables::folder_of(table, each));
      }
    }
    commit.redefine(table.location);
  }
  for (const TrashEntry::Folder& folder : entry.folders) bring_back(scope, transaction, table, folder);
  transaction.commit([&] {
    if (last_dropped(scope, undrop.table).id != entry.id) throw tables::changed_meanwhile(table);
    require_free_name(scope, table);
    restore_definition(scope, entry);
    scope.catalog.trash().remove(entry.id);
  });
  if (!entry.indexes.empty()) scope.context.notice("the table's indexes are empty until ALTER INDEX ... REBUILD");
  return {};
}

Result run(const CatalogScope& scope, const hiveql::PurgeTrash& purge) {
  if (purge.table) {
    const std::optional<Table> table = scope.names.find_table(*purge.table);
    scope.stores.transact([&] {
      expire_trash(scope, [&](const TrashEntry& entry) {
        const bool is_its = is_named(entry, scope.names.key_of(*purge.table)) ||
                            (table && !table->temporary && table->id == entry.table.id);
        return is_its && may_use(scope, entry);
      });
    });
  }
  empty_expired_trash(scope, tables::TrashReach::Everywhere);
  return {};
}

Result run(const CatalogScope& scope, const hiveql::ShowTrash& /*show*/) {
  const auto time = [&](std::int64_t milliseconds) {
    return Value::of_integer(scope.dialect.zone.to_local(milliseconds * 1000));
  };
  std::vector<std::vector<Value>> rows;
  for (const TrashEntry& entry : usable_entries(scope)) {
    for (const TrashEntry::Folder& folder :
         entry.folders.empty() ? std::vector<TrashEntry::Folder>(1) : entry.folders) {
      rows.push_back({Value::of_text(entry.table.database), Value::of_text(entry.table.name),
                      Value::of_text(entry.operation), time(entry.time), time(entry.expiry),
                      Value::of_integer(static_cast<std::int64_t>(folder.files)),
                      folder.location.empty() ? Value() : Value::of_text(storage::uri(folder.location))});
    }
  }
  return execution::values_result({{"database", Kind::String},
                                   {"table", Kind::String},
                                   {"operation", Kind::String},
                                   {"removed", Kind::Timestamp},
                                   {"expires", Kind::Timestamp},
                                   {"files", Kind::BigInt},
                                   {"location", Kind::String}},
                                  std::move(rows));
}

}  // namespace dipper::statements

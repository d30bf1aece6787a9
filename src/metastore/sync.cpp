#include "metastore/sync.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "metastore/definitions.h"
#include "metastore/iceberg_commit.h"

namespace dipper::metastore {
namespace {

using Action = catalog::OutboxEntry::Change::Action;

/// Otherwise the metastore lists the table's folder, which it may not even reach.
Record without_statistics() { return Record::with(Properties{{"DO_NOT_UPDATE_STATS", "true"}}); }

bool is_renamed(const catalog::OutboxEntry::Change& change) {
  return change.after.database != change.before.database || change.after.name != change.before.name;
}

/// Whether an attempt whose answer was lost may have made it.
bool looks_like(const Record& record, const catalog::Table& table) {
  const catalog::Table found = table_from(record);
  if (table.kind == catalog::Table::Kind::Iceberg) {
    return found.location == table.location &&
           find_property(found.properties, "uuid") == find_property(table.properties, "uuid");
  }
  const auto is_there = [&](const auto& entry) {
    return is_statistic(entry.first) || find_property(found.properties, entry.first) == entry.second;
  };
  return found.location == table.location && found.query == table.query && found.columns == table.columns &&
         (table.kind != catalog::Table::Kind::Topic || std::ranges::all_of(table.properties, is_there));
}

}  // namespace

std::optional<MetastoreSync::Failure> MetastoreSync::deliver(const catalog::OutboxEntry& entry,
                                                             const std::optional<Error>& obstacle) {
  std::optional<Failure> failure;
  // No transaction is open during the calls. The entry hides its tables' names from readers until it is closed.
  try {
    try {
      if (obstacle && obstacle->code() == ErrorCode::ServerRefused) throw Refusal(Thrown::Other, obstacle->what());
      if (obstacle) throw Error(*obstacle);
      carry_out(entry);
    } catch (const Refusal& refusal) {
      failure = {refusal, entry.is_revocable && take_back(entry)};
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Storage) throw;
    failure = {error};
  }
  if (!failure || failure->is_revoked) home_.transact([&] { close(entry, /*is_done=*/!failure); });
  return failure;
}

void MetastoreSync::carry_out(const catalog::OutboxEntry& entry) {
  for (const Change& change : entry.changes) {
    const catalog::Table& table = change.after;
    if (!ids_.stands_for(change.before) && !ids_.stands_for(table)) continue;
    // The record is sent back whole, so a commit that came after it was read would be lost.
    std::optional<TableLock> lock;
    if (change.action == Action::Alter && table.kind == catalog::Table::Kind::Iceberg) {
      lock.emplace(client_, lock_file_, change.before);
    }
    std::optional<Record> record = change.action == Action::Create ? create(table) : find(change);
    if (change.action == Action::Drop) {
      if (record) {
        client_.call_unless(Thrown::NoSuchObject, "drop_table", subject_of(table),
                            Record::with(table.database, table.name, false));
      }
      home_.tables().remove(table.id);
    } else if (record) {
      register_partitions(change, change.action == Action::Alter ? alter(change, *record) : *record);
    } else if (entry.is_revocable) {
      throw Refusal(Thrown::NoSuchObject,
                    fmt::format("another program dropped {} during the statement", subject_of(table)));
    }
  }
  for (const std::string& name : entry.dropped_databases) {
    client_.call_unless(Thrown::NoSuchObject, "drop_database", fmt::format("the database `{}`", name),
                        Record::with(name, /*delete data*/ false, /*cascade*/ !entry.changes.empty()));
    home_.databases().remove(name);
  }
}

std::optional<Record> MetastoreSync::find(const Change& change) {
  std::optional<Record> record = client_.find_table(change.before.database, change.before.name);
  if (!record && is_renamed(change)) record = client_.find_table(change.after.database, change.after.name);
  const bool is_it = record && (ids_.stands_for(change.before, &*record) || ids_.stands_for(change.after, &*record));
  return is_it ? record : std::nullopt;
}

Record MetastoreSync::create(const catalog::Table& table) {
  const bool is_new =
      client_
          .call_unless(Thrown::AlreadyExists, "create_table_with_environment_context", subject_of(table),
                       Record::with(record_of(table, client_.user()), without_statistics()))
          .has_value();
  const std::optional<Record> record = client_.find_table(table.database, table.name);
  if (!record || (!is_new && !looks_like(*record, table))) {
    throw Refusal(Thrown::AlreadyExists,
                  fmt::format("another program made or dropped {} during the statement", subject_of(table)));
  }
  ids_.confirm(table, *record);
  return *record;
}

Record MetastoreSync::alter(const Change& change, Record record) {
  const catalog::Table& after = change.after;
  catalog::Table before = change.before;
  if (is_renamed(change) && after.kind == catalog::Table::Kind::Files && !before.external) {
    // A metastore would move a managed table's folder itself, outside the commit. So it is external for the moment.
    catalog::Table plain = before;
    plain.external = true;
    plain.properties.erase("TRANSLATED_TO_EXTERNAL");
    const Record original = record;
    if (table_from(record).name == before.name && table_from(record).database == before.database) {
      send_alter_table(client_, before, record = revised(record, before, plain));
      try {
        send_alter_table(client_, before,
                         record.set(wire::table::kName, after.name).set(wire::table::kDatabase, after.database));
      } catch (const Refusal&) {
        send_alter_table(client_, before, original);
        throw;
      }
    }
    before = std::move(plain);
  }
  const catalog::Table named = table_from(record);
  // Hive reads a partition by its own list of columns, and would not see a new one in the files that Dipper adds.
  send_alter_table(client_, named, record = revised(record, before, after),
                   /*cascades=*/after.columns != before.columns);
  ids_.confirm(after, record);
  return record;
}

void MetastoreSync::register_partitions(const Change& change, const Record& table_record) {
  const catalog::Table& table = change.after;
  for (const std::vector<catalog::Partition>& batch : batches_of(change.put)) {
    Names names;
    for (const catalog::Partition& partition : batch) names.push_back(partition.name);
    std::map<std::string, Record> known;
    for (Record& record : client_.partitions_named(table, names)) {
      known.emplace(partition_from(record, table).name, std::move(record));
    }
    Records added;
    Records altered;
    for (const catalog::Partition& partition : batch) {
      const auto old = known.find(partition.name);
      old == known.end() ? added.push_back(record_of(partition, table, table_record))
                         : altered.push_back(revised(old->second, partition, table));
    }
    if (!added.empty()) {
      client_.call(
          "add_partitions_req", subject_of(table),
          Record::with(Record::with(table.database, table.name, added, /*if not exists*/ true, /*need result*/ false)));
    }
    if (!altered.empty()) {
      client_.call("alter_partitions_with_environment_context", subject_of(table),
                   Record::with(table.database, table.name, altered, without_statistics()));
    }
  }
  // These come last, so that a renamed partition is not lost if its new name is refused.
  for (const std::string& name : change.removed) {
    client_.call_unless(Thrown::NoSuchObject, "drop_partition_by_name", subject_of(table),
                        Record::with(table.database, table.name, name, /*delete data*/ false));
  }
}

bool MetastoreSync::take_back(const catalog::OutboxEntry& entry) {
  for (const Change& change : entry.changes) {
    if (change.action != Action::Alter || change.after.location == change.before.location) continue;
    const std::optional<Record> record = find(change);
    if (record && table_from(*record).location == change.after.location) return false;
  }
  for (const Change& change : entry.changes) {
    const catalog::Table& table = change.after;
    if (change.action != Action::Create) continue;
    if (find(change)) client_.call("drop_table", subject_of(table), Record::with(table.database, table.name, false));
    home_.tables().remove(table.id);
  }
  return true;
}

void MetastoreSync::close(const catalog::OutboxEntry& entry, bool is_done) {
  for (catalog::Commit& commit : home_.commits().log().commits) {
    if (std::ranges::count(entry.commits, commit.id) == 0) continue;
    commit.awaits = false;
    if (!is_done) commit = {.id = commit.id, .changes = commit.changes, .user = commit.user};
    home_.commits().put(commit);
  }
  home_.outbox().remove(entry.version);
  home_.commits().next_version();
}

}  // namespace dipper::metastore

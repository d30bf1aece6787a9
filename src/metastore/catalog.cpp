#include "metastore/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "common/config/hadoop_settings.h"
#include "lake/storage_format.h"
#include "metastore/definitions.h"
#include "metastore/iceberg_commit.h"
#include "metastore/look_up.h"
#include "metastore/outbox_writer.h"

namespace dipper::metastore {
namespace {

using catalog::OutboxEntry;
using catalog::Partition;
using catalog::Table;
using PartitionMap = std::map<std::string, Partition>;

std::string subject_of_database(const std::string& name) { return fmt::format("the database `{}`", name); }

/// Some properties would turn a table into another one, which its user may have no right to define.
void check_comes_back(const Table& before, const Table& after) {
  const Table read = table_from(revised(record_of(before, ""), before, after));
  const bool keeps_format = after.kind != Table::Kind::Files || !after.unreadable.empty() ||
                            &lake::storage_format_of(read.serde) == &lake::storage_format_of(after.serde);
  if (read.kind == after.kind && read.location == after.location && keeps_format &&
      read.unreadable.empty() == after.unreadable.empty()) {
    return;
  }
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("with those properties the metastore would take `{}` for another kind of table, or one in "
                          "another folder or format",
                          after.name),
              Hint{"leave out storage_handler, table_type, path and spark.sql.sources.*"});
}

/// What the stores of one catalog share. A store reads the outbox first, and lays its entries over what the metastore
/// then says. So the store misses no entry that is delivered meanwhile.
struct RemoteStore {
  catalog::Home& home_;
  Client& client_;
  OutboxWriter& outbox_;
  TableIds ids_{home_};
};

class RemoteTables final : public catalog::TableStore, RemoteStore {
 public:
  explicit RemoteTables(const RemoteStore& remote) : RemoteStore(remote) {}

  std::vector<Table> list(const std::string& database) override {
    return with_outbox([&] { return tables_in(client_, database); },
                       [&](const Table& table) { return table.database == database; });
  }

  std::optional<Table> find(const std::string& database, const std::string& name) override {
    const auto fetch = [&] {
      std::optional<Record> record = client_.find_table(database, name);
      return record ? Records{std::move(*record)} : Records();
    };
    std::vector<Table> found =
        with_outbox(fetch, [&](const Table& table) { return table.database == database && table.name == name; });
    return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
  }

  std::int64_t put(const Table& table) override {
    Table stored = table;
    outbox_.edit([&](Draft& draft) {
      check_comes_back(table.id != 0 ? seen(table.id) : table, table);
      if (table.id != 0) return draft.alter(seen(table.id), table);
      stored.id = ids_.reserve(table);
      draft.create(remember(stored));
    });
    return stored.id;
  }

  /// A commit cannot wait in the outbox, because other engines must see it before they make their own.
  // NOLINTNEXTLINE(bugprone-exception-escape): the check takes any `swap` for std::swap.
  bool swap(const Table& next, const std::string& expected) override {
    const auto is_its = [&](const OutboxEntry::Change& change) { return change.before.id == next.id; };
    if (std::ranges::any_of(outbox_.waiting(),
                            [&](const auto& entry) { return std::ranges::any_of(entry.changes, is_its); })) {
      outbox_.catch_up();
      return false;
    }
    const Table before = seen(next.id);
    TableLock lock(client_, outbox_.lock_file(), next);
    const std::optional<Record> record = client_.find_table(next.database, next.name);
    if (!record || !ids_.stands_for(next, &*record) ||
        text_setting((*record)[wire::table::kParameters], catalog::kMetadataLocation) != expected) {
      return false;
    }
    return commit_metadata(lock.steady_client(), *record, before, next);
  }

  void remove(std::int64_t id) override {
    outbox_.edit([&](Draft& draft) { draft.drop(seen(id)); });
  }

  void forget(const std::string& database, const std::string& name) override {
    home_.transact([&] {
      const std::optional<Table> row = home_.tables().find(database, name);
      if (row && home_.outbox().list().empty() && !client_.find_table(database, name)) home_.tables().remove(row->id);
    });
  }

  std::vector<catalog::TableLocation> locations(const std::string& prefix) override {
    return home_.tables().locations(prefix);
  }

  std::vector<catalog::TableLocation> located_at(const std::string& folder) override {
    return home_.tables().located_at(folder);
  }

  /// The table as this store last returned it.
  Table seen(std::int64_t id) {
    const std::scoped_lock lock(mutex_);
    return seen_.at(id);
  }

 private:
  Table remember(const Table& table) {
    const std::scoped_lock lock(mutex_);
    return seen_[table.id] = table;
  }

  /// The wanted tables, in the order of their names.
  std::vector<Table> with_outbox(const std::function<Records()>& fetch,
                                 const std::function<bool(const Table&)>& is_wanted) {
    std::map<std::string, std::optional<Table>> by_name;
    const auto gather = [&](bool may_adopt) {
      by_name.clear();
      for (const OutboxEntry& entry : outbox_.waiting()) {
        for (const OutboxEntry::Change& change : entry.changes) {
          if (change.action == OutboxEntry::Change::Action::Keep) continue;
          if (is_wanted(change.before)) by_name[change.before.name].reset();
          if (is_wanted(change.after) && change.action != OutboxEntry::Change::Action::Drop) {
            by_name[change.after.name] = change.after;
          }
        }
      }
      Records strangers;
      for (Record& record : fetch()) {
        const auto [place, is_new] = by_name.try_emplace(record[wire::table::kName]);
        if (is_new) place->second = ids_.recognise(record);
        if (is_new && !place->second) strangers.push_back(std::move(record));
      }
      if (!may_adopt) return strangers.empty();
      for (Table& table : ids_.adopt(strangers, client_)) by_name[table.name] = std::move(table);
      return true;
    };
    // While the home is locked, no outbox entry can be created or delivered.
    if (!gather(/*may_adopt=*/false)) home_.transact([&] { gather(/*may_adopt=*/true); });
    std::vector<Table> tables;
    for (const auto& [name, table] : by_name) {
      if (table) tables.push_back(remember(*table));
    }
    return tables;
  }

  std::mutex mutex_;
  std::map<std::int64_t, Table> seen_;
};

class RemoteDatabases final : public catalog::DatabaseStore, RemoteStore {
 public:
  RemoteDatabases(const RemoteStore& remote, RemoteTables& tables) : RemoteStore(remote), tables_(tables) {}

  std::vector<std::string> names() override {
    const std::set<std::string> dropped = dropped_databases();
    Names names = client_.call("get_all_databases", "the databases", {})[kResult<Names>];
    std::erase_if(names, [&](const std::string& name) { return dropped.contains(name); });
    std::ranges::sort(names);
    return names;
  }

  std::optional<catalog::Database> find(const std::string& name) override {
    const std::optional<Record> record = dropped_databases().contains(name) ? std::nullopt : database_record(name);
    return record ? std::optional(database_from(*record)) : std::nullopt;
  }

  /// No file depends on adding or updating a database, so neither needs an outbox entry.
  void add(const catalog::Database& database) override {
    client_.call("create_database", subject_of_database(database.name),
                 Record::with(revised(Record().set(wire::database::kOwner, client_.user()), database)));
    // The grants on an earlier one of that name go.
    ids_.add_database(database.name);
    home_.databases().remove(database.name);
  }

  void update(const catalog::Database& database) override {
    client_.call("alter_database", subject_of_database(database.name),
                 Record::with(database.name, revised(database_record(database.name).value_or(Record()), database)));
  }

  void remove(const std::string& name) override {
    outbox_.edit([&](Draft& draft) {
      for (const Table& table : tables_.list(name)) draft.drop(table);
      draft.drop_database(name);
    });
  }

 private:
  std::set<std::string> dropped_databases() {
    std::set<std::string> names;
    for (const OutboxEntry& entry : outbox_.waiting()) {
      names.insert(entry.dropped_databases.begin(), entry.dropped_databases.end());
    }
    return names;
  }

  std::optional<Record> database_record(const std::string& name) {
    const auto reply =
        client_.call_unless(Thrown::NoSuchObject, "get_database", subject_of_database(name), Record::with(name));
    return reply ? std::optional((*reply)[kResult<Record>]) : std::nullopt;
  }

  RemoteTables& tables_;
};

class RemotePartitions final : public catalog::PartitionStore, RemoteStore {
 public:
  RemotePartitions(const RemoteStore& remote, RemoteTables& tables) : RemoteStore(remote), tables_(tables) {}

  std::vector<Partition> list(std::int64_t table_id, const catalog::PartitionFilter& filter) override {
    std::vector<Partition> all;
    for (auto& [name, partition] :
         partitions_by(table_id, [&](const Table& table) { return partitions_passing(client_, table, filter.test); })) {
      all.push_back(std::move(partition));
    }
    return all;
  }

  bool any(std::int64_t table_id) override {
    const auto first = [&](const Table& table) {
      return client_.call("get_partitions", subject_of(table),
                          Record::with(table.database, table.name, std::int16_t{1}))[kResult<Records>];
    };
    return !partitions_by(table_id, first).empty();
  }

  PartitionMap find_all(std::int64_t table_id, const std::vector<std::string>& names) override {
    PartitionMap all =
        partitions_by(table_id, [&](const Table& table) { return client_.partitions_named(table, names); });
    PartitionMap found;
    for (const std::string& name : names) found.insert(all.extract(name));
    return found;
  }

  void put(std::int64_t table_id, const Partition& partition) override {
    outbox_.edit([&](Draft& draft) { draft.set_partition(tables_.seen(table_id), partition.name, partition); });
  }

  void remove(std::int64_t table_id, const std::string& name) override {
    outbox_.edit([&](Draft& draft) { draft.set_partition(tables_.seen(table_id), name, std::nullopt); });
  }

 private:
  PartitionMap partitions_by(std::int64_t table_id, const std::function<Records(const Table&)>& fetch) {
    std::vector<OutboxEntry::Change> changes;
    for (OutboxEntry& entry : outbox_.waiting()) {
      std::erase_if(entry.changes, [&](const OutboxEntry::Change& change) { return change.before.id != table_id; });
      std::ranges::move(entry.changes, std::back_inserter(changes));
    }
    const auto first = std::ranges::find_if(
        changes, [](const auto& each) { return each.action != OutboxEntry::Change::Action::Keep; });
    const Table table = first == changes.end() ? tables_.seen(table_id) : first->before;
    const bool is_there = first == changes.end() || first->action != OutboxEntry::Change::Action::Create;
    PartitionMap all;
    try {
      for (const Record& record : is_there && !table.partition_keys.empty() ? fetch(table) : Records()) {
        Partition partition = partition_from(record, table);
        all.emplace(partition.name, partition);
      }
    } catch (const Refusal& refusal) {
      if (refusal.thrown() != Thrown::NoSuchObject) throw;
      throw Error(ErrorCode::Conflict, refusal.what(), Hint{"it was dropped or renamed during the statement"});
    }
    for (const OutboxEntry::Change& change : changes) {
      for (const std::string& name : change.removed) all.erase(name);
      for (const Partition& partition : change.put) all[partition.name] = partition;
    }
    return all;
  }

  RemoteTables& tables_;
};

class RemoteCommits final : public catalog::CommitStore, RemoteStore {
 public:
  explicit RemoteCommits(const RemoteStore& remote) : CommitStore(remote.home_.records()), RemoteStore(remote) {}

  void put(const catalog::Commit& commit) override {
    catalog::Commit logged = commit;
    if (Draft* draft = outbox_.draft(); draft != nullptr && !draft->is_empty()) {
      logged.awaits = true;
      draft->add_commit(commit.id);
    }
    CommitStore::put(logged);
  }
};

class RemotePipes final : public catalog::PipeStore, RemoteStore {
 public:
  explicit RemotePipes(const RemoteStore& remote) : PipeStore(remote.home_.records()), RemoteStore(remote) {}

  void put(const catalog::Pipe& pipe) override {
    outbox_.edit([&](Draft& draft) {
      draft.forbid_revoking();
      ids_.add_database(pipe.database);
      PipeStore::put(pipe);
    });
  }
};

class RemoteFunctions final : public catalog::FunctionStore, RemoteStore {
 public:
  explicit RemoteFunctions(const RemoteStore& remote) : FunctionStore(remote.home_.records()), RemoteStore(remote) {}

  void add(const catalog::Function& function) override {
    home_.transact([&] {
      ids_.add_database(function.database);
      FunctionStore::add(function);
    });
  }
};

class RemoteCatalog final : public catalog::Catalog {
 public:
  RemoteCatalog(catalog::Home& home, std::filesystem::path lock_file, Properties settings,
                const Cancellation& cancellation, NoticeSink notice)
      : Catalog(home.records()),
        client_(std::move(settings), cancellation),
        outbox_(home, client_, std::move(lock_file), std::move(notice)),
        remote_{home, client_, outbox_} {}

  void transact(const std::function<void()>& work) override { outbox_.transact(work); }
  void catch_up() override { outbox_.catch_up(); }
  catalog::DatabaseStore& databases() override { return databases_; }
  catalog::TableStore& tables() override { return tables_; }
  catalog::PartitionStore& partitions() override { return partitions_; }
  catalog::CommitStore& commits() override { return commits_; }
  catalog::PipeStore& pipes() override { return pipes_; }
  catalog::FunctionStore& functions() override { return functions_; }

 private:
  Client client_;
  OutboxWriter outbox_;
  RemoteStore remote_;
  RemoteTables tables_{remote_};
  RemoteDatabases databases_{remote_, tables_};
  RemotePartitions partitions_{remote_, tables_};
  RemoteCommits commits_{remote_};
  RemotePipes pipes_{remote_};
  RemoteFunctions functions_{remote_};
};

}  // namespace

std::unique_ptr<catalog::Catalog> open_catalog(catalog::Home& home, std::filesystem::path lock_file,
                                               Properties settings, const Cancellation& cancellation,
                                               NoticeSink notice) {
  return std::make_unique<RemoteCatalog>(home, std::move(lock_file), std::move(settings), cancellation,
                                         std::move(notice));
}

}  // namespace dipper::metastore

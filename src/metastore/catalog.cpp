#include "metastore/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "common/finally.h"
#include "lake/lake.h"
#include "metastore/sync.h"
#include "metastore/definitions.h"
#include "metastore/draft.h"
#include "metastore/home_backed.h"
#include "metastore/look_up.h"

namespace dipper::metastore {
namespace {

using catalog::OutboxEntry;
using catalog::Partition;
using catalog::Table;
using PartitionMap = std::map<std::string, Partition>;

std::string lock_name(const OutboxEntry& entry) { return fmt::format("errand {}", entry.version); }
std::string subject_of_database(const std::string& name) { return fmt::format("the database `{}`", name); }

/// Some properties would turn a table into another one, which its user may have no right to define.
void check_comes_back(const Table& before, const Table& after) {
  const Table read = table_from(revised(record_of(before, ""), before, after));
  if (read.kind == after.kind && read.location == after.location &&
      read.unreadable.empty() == after.unreadable.empty()) {
    return;
  }
  throw Error(
      ErrorCode::InvalidArgument,
      fmt::format(
          "with those properties the metastore would take `{}` for another kind of table, or one in another folder",
          after.name),
      Hint{"leave out storage_handler, table_type, path and spark.sql.sources.*"});
}

/// Each reading asks for the waiting errands first, and lays them over what the metastore then says. So it misses none
/// that is delivered meanwhile.
class RemoteCatalog final : public HomeBacked {
 public:
  RemoteCatalog(catalog::Home& of, std::filesystem::path lock_file, Properties settings,
                const Cancellation& cancellation, NoticeSink notice)
      : HomeBacked(of),
        lock_file_(std::move(lock_file)),
        client_(std::move(settings), cancellation),
        notice_(std::move(notice)) {}

  void transact(const std::function<void()>& work) override {
    if (draft_) return work();
    std::optional<OutboxEntry> entry;
    ByteLocks locks(lock_file_);
    home.transact([&] {
      const Draft& draft = draft_.emplace();
      const Finally forget([&] { draft_.reset(); });
      work();
      if (draft.is_empty()) return;
      entry = draft.entry();
      do {
        entry->version = home.next_version();
      } while (!lake::try_lock_name(locks, lock_name(*entry)));
      home.put_errand(*entry);
    });
    if (entry) deliver_own(*entry);
  }

  void catch_up() override {
    stuck_.clear();
    ByteLocks locks(lock_file_);
    std::set<std::int64_t> taken;
    for (const OutboxEntry& entry : home.errands()) {
      if (lake::try_lock_name(locks, lock_name(entry))) taken.insert(entry.version);
    }
    // A writer may have finished between the first reading and its lock's end.
    for (const OutboxEntry& entry : taken.empty() ? std::vector<OutboxEntry>() : home.errands()) {
      const auto failure = taken.contains(entry.version) ? deliver(entry) : std::nullopt;
      if (!failure) continue;
      notice_(fmt::format("{}: {}",
                          failure->is_revoked ? "a statement that was cut short is undone"
                                              : "an earlier change is not in the metastore yet",
                          failure->cause.what()));
      if (failure->cause.code() == ErrorCode::ServerUnreachable) return;
    }
  }

  std::vector<std::string> database_names() override {
    const std::set<std::string> dropped = dropped_databases();
    Names names = client_.call("get_all_databases", "the databases", {})[kResult<Names>];
    std::erase_if(names, [&](const std::string& name) { return dropped.contains(name); });
    std::ranges::sort(names);
    return names;
  }

  std::optional<catalog::Database> find_database(const std::string& name) override {
    const std::optional<Record> record = dropped_databases().contains(name) ? std::nullopt : database_record(name);
    return record ? std::optional(database_from(*record)) : std::nullopt;
  }

  /// No file depends on these two, so they need no errand.
  void add_database(const catalog::Database& database) override {
    client_.call("create_database", subject_of_database(database.name),
                 Record::with(revised(Record().set(wire::database::kOwner, client_.user()), database)));
    // The grants on an earlier one of that name go.
    ids_.add_database(database.name);
    home.remove_database(database.name);
  }
  void update_database(const catalog::Database& database) override {
    client_.call("alter_database", subject_of_database(database.name),
                 Record::with(database.name, revised(database_record(database.name).value_or(Record()), database)));
  }

  void remove_database(const std::string& name) override {
    edit([&](Draft& draft) {
      for (const Table& table : tables(name)) draft.drop(table);
      draft.drop_database(name);
    });
  }

  std::vector<Table> tables(const std::string& database) override {
    return with_outbox([&] { return tables_in(client_, database); },
                        [&](const Table& table) { return table.database == database; });
  }

  std::optional<Table> find_table(const std::string& database, const std::string& name) override {
    const auto fetch = [&] {
      std::optional<Record> record = client_.find_table(database, name);
      return record ? Records{std::move(*record)} : Records();
    };
    std::vector<Table> found =
        with_outbox(fetch, [&](const Table& table) { return table.database == database && table.name == name; });
    return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
  }

  std::int64_t put_table(const Table& table) override {
    Table stored = table;
    edit([&](Draft& draft) {
      check_comes_back(table.id != 0 ? seen(table.id) : table, table);
      if (table.id != 0) return draft.alter(seen(table.id), table);
      stored.id = ids_.reserve(table);
      draft.create(remember(stored));
    });
    return stored.id;
  }

  void remove_table(std::int64_t id) override {
    edit([&](Draft& draft) { draft.drop(seen(id)); });
  }

  void forget_table(const std::string& database, const std::string& name) override {
    home.transact([&] {
      const std::optional<Table> row = home.find_table(database, name);
      if (row && home.errands().empty() && !client_.find_table(database, name)) home.remove_table(row->id);
    });
  }

  std::vector<Partition> partitions(std::int64_t table_id, const catalog::PartitionFilter& filter) override {
    std::vector<Partition> all;
    for (auto& [name, partition] :
         partitions_by(table_id, [&](const Table& table) { return partitions_passing(client_, table, filter.test); })) {
      all.push_back(std::move(partition));
    }
    return all;
  }

  bool has_partitions(std::int64_t table_id) override {
    const auto first = [&](const Table& table) {
      return client_.call("get_partitions", subject_of(table),
                          Record::with(table.database, table.name, std::int16_t{1}))[kResult<Records>];
    };
    return !partitions_by(table_id, first).empty();
  }

  PartitionMap find_partitions(std::int64_t table_id, const std::vector<std::string>& names) override {
    PartitionMap all =
        partitions_by(table_id, [&](const Table& table) { return client_.partitions_named(table, names); });
    PartitionMap found;
    for (const std::string& name : names) found.insert(all.extract(name));
    return found;
  }

  void put_partition(std::int64_t table_id, const Partition& partition) override {
    edit([&](Draft& draft) { draft.set_partition(seen(table_id), partition.name, partition); });
  }
  void remove_partition(std::int64_t table_id, const std::string& name) override {
    edit([&](Draft& draft) { draft.set_partition(seen(table_id), name, std::nullopt); });
  }

  void put_commit(const catalog::Commit& commit) override {
    catalog::Commit logged = commit;
    if (draft_ && !draft_->is_empty()) {
      logged.awaits = true;
      draft_->add_commit(commit.id);
    }
    home.put_commit(logged);
  }

  void put_pipe(const catalog::Pipe& pipe) override {
    edit([&](Draft& draft) {
      draft.forbid_revoking();
      ids_.add_database(pipe.database);
      home.put_pipe(pipe);
    });
  }

  void add_function(const catalog::Function& function) override {
    home.transact([&] {
      ids_.add_database(function.database);
      home.add_function(function);
    });
  }

 private:
  void edit(const std::function<void(Draft&)>& change) {
    transact([&] { change(draft_.value()); });
  }

  std::vector<OutboxEntry> waiting() {
    std::vector<OutboxEntry> errands = home.errands();
    if (draft_) errands.push_back(draft_->entry());
    return errands;
  }

  std::set<std::string> dropped_databases() {
    std::set<std::string> names;
    for (const OutboxEntry& entry : waiting()) {
      names.insert(entry.dropped_databases.begin(), entry.dropped_databases.end());
    }
    return names;
  }

  std::optional<Record> database_record(const std::string& name) {
    const auto reply =
        client_.call_unless(Thrown::NoSuchObject, "get_database", subject_of_database(name), Record::with(name));
    return reply ? std::optional((*reply)[kResult<Record>]) : std::nullopt;
  }

  Table remember(const Table& table) {
    const std::scoped_lock lock(mutex_);
    return seen_[table.id] = table;
  }

  Table seen(std::int64_t id) {
    const std::scoped_lock lock(mutex_);
    return seen_.at(id);
  }

  /// The wanted tables, in the order of their names.
  std::vector<Table> with_outbox(const std::function<Records()>& fetch,
                                  const std::function<bool(const Table&)>& is_wanted) {
    std::map<std::string, std::optional<Table>> by_name;
    const auto gather = [&](bool may_adopt) {
      by_name.clear();
      for (const OutboxEntry& entry : waiting()) {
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
    // While the home is locked, no errand can be made or delivered.
    if (!gather(/*may_adopt=*/false)) home.transact([&] { gather(/*may_adopt=*/true); });
    std::vector<Table> tables;
    for (const auto& [name, table] : by_name) {
      if (table) tables.push_back(remember(*table));
    }
    return tables;
  }

  PartitionMap partitions_by(std::int64_t table_id, const std::function<Records(const Table&)>& fetch) {
    std::vector<OutboxEntry::Change> changes;
    for (OutboxEntry& entry : waiting()) {
      std::erase_if(entry.changes, [&](const OutboxEntry::Change& change) { return change.before.id != table_id; });
      std::ranges::move(entry.changes, std::back_inserter(changes));
    }
    const auto first =
        std::ranges::find_if(changes, [](const auto& each) { return each.action != OutboxEntry::Change::Action::Keep; });
    const Table table = first == changes.end() ? seen(table_id) : first->before;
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

  /// A table's errands keep their order, so one that waits holds up those after it. Only a DROP goes past.
  std::optional<Error> obstacle_to(const OutboxEntry& entry) {
    std::set<std::int64_t> held_up;
    for (const OutboxEntry& earlier : home.errands()) {
      if (earlier.version >= entry.version) break;
      for (const OutboxEntry::Change& change : earlier.changes) held_up.insert(change.before.id);
    }
    for (const OutboxEntry::Change& change : entry.changes) {
      if (!held_up.contains(change.before.id) || change.action == OutboxEntry::Change::Action::Drop) continue;
      if (const auto stuck = stuck_.find(change.before.id); stuck != stuck_.end()) return stuck->second;
      return Error(ErrorCode::Busy,
                   fmt::format("an earlier change to {} is still on its way", subject_of(change.before)));
    }
    return std::nullopt;
  }

  std::optional<MetastoreSync::Failure> deliver(OutboxEntry entry) {
    const std::optional<Error> obstacle = obstacle_to(entry);
    MetastoreSync sync(home, client_);
    std::optional<MetastoreSync::Failure> failure = sync.deliver(entry, obstacle);
    // A connection that fails in the middle of a change leaves the next server untried.
    if (failure && failure->cause.code() == ErrorCode::ServerUnreachable) failure = sync.deliver(entry, obstacle);
    if (!failure || failure->is_revoked) return failure;
    for (const OutboxEntry::Change& change : entry.changes) stuck_.emplace(change.before.id, failure->cause);
    // Later statements will build on it.
    if (std::exchange(entry.is_revocable, false)) home.put_errand(entry);
    return failure;
  }

  void deliver_own(const OutboxEntry& entry) {
    catch_up();
    const std::optional<MetastoreSync::Failure> failure = deliver(entry);
    if (!failure) return;
    const Error& cause = failure->cause;
    if (failure->is_revoked) throw Error(cause.code(), cause.what(), Hint{"nothing was written"});
    const std::string text =
        fmt::format("the change is committed, but only Dipper sees all of it so far: {}", cause.what());
    if (cause.code() != ErrorCode::ServerRefused) return notice_(text + "; each later statement tries again");
    throw Error(cause.code(), text,
                Hint{"do not write the rows again: once the metastore allows it, any statement finishes it"});
  }

  std::filesystem::path lock_file_;
  Client client_;
  TableIds ids_{home};
  NoticeSink notice_;
  /// Only the statement's own thread opens a transaction, and while no query runs.
  std::optional<Draft> draft_;
  /// Why a table's earliest errand waits.
  std::map<std::int64_t, Error> stuck_;
  std::mutex mutex_;
  /// By their ids, as they were last given.
  std::map<std::int64_t, Table> seen_;
};

}  // namespace

std::unique_ptr<catalog::Catalog> open_catalog(catalog::Home& home, std::filesystem::path lock_file,
                                               Properties settings, const Cancellation& cancellation,
                                               NoticeSink notice) {
  return std::make_unique<RemoteCatalog>(home, std::move(lock_file), std::move(settings), cancellation,
                                         std::move(notice));
}

}  // namespace dipper::metastore

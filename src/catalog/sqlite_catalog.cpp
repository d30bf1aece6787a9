// The embedded catalog. docs/stored-formats.md describes its format.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <mutex>

#include "catalog/home.h"
#include "catalog/sqlite.h"

namespace dipper {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordMark, offset, leader_epoch, digest)
}  // namespace dipper

namespace dipper::catalog {

// These names are the stored format.
NLOHMANN_JSON_SERIALIZE_ENUM(Table::Kind, {{Table::Kind::Topic, "topic"},
                                           {Table::Kind::View, "view"},
                                           {Table::Kind::Files, "files"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Commit::State, {{Commit::State::Pending, "pending"},
                                             {Commit::State::Committed, "committed"},
                                             {Commit::State::Aborted, "aborted"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Database, name, comment, properties, location)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Column, name, type, comment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Table, id, database, name, kind, columns, comment, properties,
                                                serde_properties, query, query_database, query_columns, partition_keys,
                                                location, serde, external, buckets, definer, checked_tables, unreadable,
                                                unwritable, input_format, output_format)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RemovedFile, path, size, modified)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Change, root, added, removed, made, vacated, redefines, has_workshop,
                                                trash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Commit, id, state, version, retired, changes, user, awaits, until,
                                                is_marked)
NLOHMANN_JSON_SERIALIZE_ENUM(OutboxEntry::Change::Action, {{OutboxEntry::Change::Action::Keep, "keep"},
                                                      {OutboxEntry::Change::Action::Create, "create"},
                                                      {OutboxEntry::Change::Action::Alter, "alter"},
                                                      {OutboxEntry::Change::Action::Drop, "drop"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Partition, name, location, statistics)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OutboxEntry::Change, action, before, after, put, removed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OutboxEntry, version, changes, dropped_databases, commits, is_revocable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PipePosition, sequence, topic_id, offsets, rows, target_id, target_ends,
                                                marks, caught_up, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Pipe, database, name, id, body, body_database, every_seconds, paused,
                                                settings, properties, position, version, last_run, last_rows,
                                                last_error, owner, role, skips_grants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Index, table_id, name, id, columns, gram_bytes, every_seconds, settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Function, database, name, parameters, body, library, symbol)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Grant, object, principal, privilege, column, is_grantable, grantor,
                                                time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Mask, table_id, column, expression, database, author, except, role)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TrashEntry::Folder, origin, location, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TrashEntry, id, operation, time, expiry, commit, user, folders, table,
                                                grants, masks, is_dropped, partitions, indexes)

namespace {

constexpr int kFormatVersion = 6;

/// Each statement, after the format that brought it.
constexpr auto kSchema = std::to_array<std::pair<int, std::string_view>>({
    {1, "CREATE TABLE databases (name TEXT PRIMARY KEY, definition TEXT NOT NULL)"},
    {1,
     "CREATE TABLE tables (id INTEGER PRIMARY KEY AUTOINCREMENT, database TEXT NOT NULL REFERENCES databases ON DELETE "
     "CASCADE, name TEXT NOT NULL, definition TEXT NOT NULL, UNIQUE (database, name))"},
    {1,
     "CREATE TABLE functions (database TEXT NOT NULL REFERENCES databases ON DELETE CASCADE, name TEXT NOT NULL, "
     "definition TEXT NOT NULL, PRIMARY KEY (database, name))"},
    {1, R"(INSERT INTO databases VALUES ('default', '{"name":"default"}'))"},
    {2,
     "CREATE TABLE partitions (table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, name TEXT NOT NULL, "
     "location TEXT NOT NULL, statistics TEXT NOT NULL, PRIMARY KEY (table_id, name)) WITHOUT ROWID"},
    {2, "CREATE INDEX placed_partitions ON partitions (table_id, location) WHERE location != ''"},
    {2, "CREATE TABLE commits (id TEXT PRIMARY KEY, definition TEXT NOT NULL)"},
    {2, "CREATE TABLE log_version AS SELECT 0 AS version"},
    {2,
     "CREATE TABLE pipes (database TEXT NOT NULL REFERENCES databases ON DELETE CASCADE, name TEXT NOT NULL, "
     "definition TEXT NOT NULL, PRIMARY KEY (database, name))"},
    {3,
     "CREATE TABLE indexes (table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, name TEXT NOT NULL, "
     "definition TEXT NOT NULL, PRIMARY KEY (table_id, name))"},
    {4,
     "CREATE TABLE grants (object TEXT NOT NULL, principal TEXT NOT NULL, privilege TEXT NOT NULL, column_name TEXT "
     "NOT NULL, definition TEXT NOT NULL, PRIMARY KEY (object, principal, privilege, column_name)) WITHOUT ROWID"},
    {4, "CREATE INDEX grants_by_principal ON grants (principal, object)"},
    {4, "CREATE TABLE roles (name TEXT PRIMARY KEY)"},
    {4, "INSERT INTO roles VALUES ('admin'), ('public')"},
    {4,
     "CREATE TABLE masks (table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, column_name TEXT NOT NULL, "
     "definition TEXT NOT NULL, PRIMARY KEY (table_id, column_name))"},
    {4,
     "CREATE TRIGGER table_gone AFTER DELETE ON tables BEGIN DELETE FROM grants WHERE object = 'table ' || old.id; "
     "END"},
    {4,
     "CREATE TRIGGER database_gone AFTER DELETE ON databases BEGIN DELETE FROM grants WHERE object = 'database ' || "
     "old.name; END"},
    {4,
     "CREATE TRIGGER role_gone AFTER DELETE ON roles BEGIN DELETE FROM grants WHERE object = 'role ' || old.name OR "
     "principal = 'ROLE ' || old.name; END"},
    {5, "CREATE TABLE errands (version INTEGER PRIMARY KEY, definition TEXT NOT NULL)"},
    {6,
     "UPDATE pipes SET definition = json_set(definition, '$.position.caught_up', coalesce(definition ->> 'last_run', "
     "0))"},
    {6, "CREATE TABLE trash (id TEXT PRIMARY KEY, expiry INTEGER NOT NULL, definition TEXT NOT NULL)"},
    {6, "CREATE INDEX trash_by_expiry ON trash (expiry)"},
    {6, "CREATE TABLE endpoints (text TEXT NOT NULL, chooser TEXT NOT NULL, PRIMARY KEY (text, chooser))"},
    {6,
     "INSERT OR IGNORE INTO endpoints SELECT atom, '' FROM tables, json_tree(definition) WHERE key = "
     "'kafka.bootstrap.servers' OR key LIKE '%schema.registry.url' OR key LIKE '%.token.endpoint.url'"},
});

/// Calls `edit` on each path in a definition.
template <typename Definition, typename Edit>
void edit_paths(Definition& definition, Edit edit) {
  if constexpr (requires { definition.location; }) edit(definition.location);
  if constexpr (requires { definition.library; }) edit(definition.library);
  if constexpr (std::is_same_v<Definition, Commit>) {
    for (Change& change : definition.changes) {
      edit(change.root);
      edit(change.trash);
    }
  }
  if constexpr (std::is_same_v<Definition, TrashEntry>) {
    edit(definition.table.location);
    for (Partition& partition : definition.partitions) edit(partition.location);
    for (TrashEntry::Folder& folder : definition.folders) {
      edit(folder.origin);
      edit(folder.location);
    }
  }
}

class SqliteCatalog final : public Home {
 public:
  /// Paths below `home` are stored relative to it, so that the folder can be moved or copied.
  SqliteCatalog(const std::filesystem::path& file, std::string home) : sqlite_(file), home_(std::move(home)) {
    const int found = readable_version();
    sqlite_.use_write_ahead_log();
    if (found < kFormatVersion) transact([this] { upgrade(); });
  }

  void transact(const std::function<void()>& work) override {
    const std::scoped_lock lock(mutex_);
    if (sqlite_.in_transaction()) return work();
    run("BEGIN IMMEDIATE");
    try {
      work();
      run("COMMIT");
    } catch (...) {
      if (sqlite_.in_transaction()) run("ROLLBACK");
      throw;
    }
  }

  std::vector<std::string> database_names() override { return names("SELECT name FROM databases ORDER BY name"); }

  std::optional<Database> find_database(const std::string& name) override {
    return first(load<Database>("SELECT definition FROM databases WHERE name = ?", {name}));
  }

  void add_database(const Database& database) override {
    run("INSERT INTO databases VALUES (?, ?)", {database.name, dump(database)});
  }
  void update_database(const Database& database) override {
    run("UPDATE databases SET definition = ? WHERE name = ?", {dump(database), database.name});
  }
  void remove_database(const std::string& name) override { run("DELETE FROM databases WHERE name = ?", {name}); }

  std::vector<Table> tables(const std::string& database) override {
    return load<Table>("SELECT json_set(definition, '$.id', id) FROM tables WHERE database = ? ORDER BY name",
                       {database});
  }

  std::optional<Table> find_table(const std::string& database, const std::string& name) override {
    return first(load<Table>("SELECT json_set(definition, '$.id', id) FROM tables WHERE database = ? AND name = ?",
                             {database, name}));
  }

  std::int64_t put_table(const Table& table) override {
    return std::stoll(
        run("INSERT INTO tables VALUES (nullif(?1, '0'), ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET database = ?2, "
            "name = ?3, definition = ?4 RETURNING id",
            {std::to_string(table.id), table.database, table.name, dump(table)})[0][0]);
  }

  void remove_table(std::int64_t id) override { run("DELETE FROM tables WHERE id = ?", {std::to_string(id)}); }

  std::vector<Partition> partitions(std::int64_t table_id, const PartitionFilter& filter) override {
    return partitions_between(table_id, filter.prefix, filter.prefix + '\xFF');
  }

  bool has_partitions(std::int64_t table_id) override {
    return !run("SELECT 1 FROM partitions WHERE table_id = ? LIMIT 1", {std::to_string(table_id)}).empty();
  }

  std::map<std::string, Partition> find_partitions(std::int64_t table_id,
                                                   const std::vector<std::string>& names) override {
    std::map<std::string, Partition> found;
    for (const std::string& name : names) {
      for (Partition& partition : partitions_between(table_id, name, name)) found.emplace(name, std::move(partition));
    }
    return found;
  }

  void put_partition(std::int64_t table_id, const Partition& partition) override {
    run("REPLACE INTO partitions VALUES (?, ?, ?, ?)",
        {std::to_string(table_id), partition.name, stored_path(partition.location),
         partition.statistics.empty() ? "" : dump(partition.statistics)});
  }

  void remove_partition(std::int64_t table_id, const std::string& name) override {
    run("DELETE FROM partitions WHERE table_id = ? AND name = ?", {std::to_string(table_id), name});
  }

  std::vector<Place> places() override {
    std::vector<Place> places;
    for (const Sqlite::Row& row :
         run("SELECT id, database, name, definition ->> 'location' AS place, 0 FROM tables WHERE place != '' "
             "UNION ALL SELECT id, database, tables.name, location, 1 FROM partitions JOIN tables ON id = table_id "
             "WHERE location != ''")) {
      places.push_back({std::stoll(row[0]), row[1], row[2], full_path(row[3]), row[4] == "1"});
    }
    return places;
  }

  CommitLog commit_log() override {
    // One statement, so that the version and the commits are of one moment.
    const std::vector<Sqlite::Row> rows = run("SELECT definition, version FROM log_version LEFT JOIN commits");
    CommitLog log{std::stoll(rows.at(0)[1])};
    for (const Sqlite::Row& row : rows) {
      if (!row[0].empty()) log.commits.push_back(parse<Commit>(row[0]));
    }
    return log;
  }

  void put_commit(const Commit& commit) override {
    run("REPLACE INTO commits VALUES (?, ?)", {commit.id, dump(commit)});
  }
  void remove_commit(const std::string& id) override { run("DELETE FROM commits WHERE id = ?", {id}); }

  std::int64_t next_version() override {
    return std::stoll(run("UPDATE log_version SET version = version + 1 RETURNING version").at(0)[0]);
  }

  std::vector<OutboxEntry> errands() override { return load<OutboxEntry>("SELECT definition FROM errands ORDER BY version", {}); }
  void put_errand(const OutboxEntry& entry) override {
    run("REPLACE INTO errands VALUES (?, ?)", {std::to_string(entry.version), dump(entry)});
  }
  void remove_errand(std::int64_t version) override {
    run("DELETE FROM errands WHERE version = ?", {std::to_string(version)});
  }

  void copy_to(const std::filesystem::path& file) override { run("VACUUM INTO ?", {file.native()}); }

  std::vector<Pipe> pipes() override { return load<Pipe>("SELECT definition FROM pipes ORDER BY name", {}); }

  std::optional<Pipe> find_pipe(const std::string& database, const std::string& name) override {
    return first(load<Pipe>("SELECT definition FROM pipes WHERE database = ? AND name = ?", {database, name}));
  }

  void put_pipe(const Pipe& pipe) override {
    run("REPLACE INTO pipes VALUES (?, ?, ?)", {pipe.database, pipe.name, dump(pipe)});
  }

  void remove_pipe(const std::string& database, const std::string& name) override {
    run("DELETE FROM pipes WHERE database = ? AND name = ?", {database, name});
  }

  std::vector<Index> indexes(std::optional<std::int64_t> table_id) override {
    std::vector<Index> indexes;
    for (Sqlite::Row& row :
         run("SELECT indexes.definition, database, tables.name FROM indexes JOIN tables ON id = table_id WHERE "
             "table_id BETWEEN ? AND ? ORDER BY indexes.name",
             {std::to_string(table_id.value_or(0)), std::to_string(table_id.value_or(INT64_MAX))})) {
      Index& index = indexes.emplace_back(parse<Index>(row[0]));
      index.database = std::move(row[1]);
      index.table = std::move(row[2]);
    }
    return indexes;
  }

  void put_index(const Index& index) override {
    run("REPLACE INTO indexes VALUES (?, ?, ?)", {std::to_string(index.table_id), index.name, dump(index)});
  }

  void remove_index(std::int64_t table_id, const std::string& name) override {
    run("DELETE FROM indexes WHERE table_id = ? AND name = ?", {std::to_string(table_id), name});
  }

  std::vector<Function> functions() override { return load<Function>("SELECT definition FROM functions", {}); }

  std::optional<Function> find_function(const std::string& database, const std::string& name) override {
    return first(load<Function>("SELECT definition FROM functions WHERE database = ? AND name = ?", {database, name}));
  }

  void add_function(const Function& function) override {
    run("INSERT INTO functions VALUES (?, ?, ?)", {function.database, function.name, dump(function)});
  }

  void remove_function(const std::string& database, const std::string& name) override {
    run("DELETE FROM functions WHERE database = ? AND name = ?", {database, name});
  }

  std::vector<Grant> grants_on(const std::string& object) override {
    return load<Grant>("SELECT definition FROM grants WHERE object = ?", {object});
  }

  std::vector<Grant> grants_to(const std::string& principal, const std::string& prefix) override {
    return load<Grant>("SELECT definition FROM grants WHERE principal = ? AND object BETWEEN ? AND ? ORDER BY object",
                       {principal, prefix, prefix + '\xFF'});
  }

  std::vector<Grant> grants() override { return load<Grant>("SELECT definition FROM grants", {}); }

  void put_grant(const Grant& grant) override {
    run("REPLACE INTO grants VALUES (?, ?, ?, ?, ?)",
        {grant.object, grant.principal, grant.privilege, grant.column, dump(grant)});
  }

  void remove_grant(const Grant& grant) override {
    run("DELETE FROM grants WHERE object = ? AND principal = ? AND privilege = ? AND column_name = ?",
        {grant.object, grant.principal, grant.privilege, grant.column});
  }

  std::vector<std::string> roles() override { return names("SELECT name FROM roles ORDER BY name"); }
  void add_role(const std::string& name) override { run("INSERT INTO roles VALUES (?)", {name}); }
  void remove_role(const std::string& name) override { run("DELETE FROM roles WHERE name = ?", {name}); }

  std::vector<Mask> masks(std::optional<std::int64_t> table_id) override {
    return load<Mask>("SELECT definition FROM masks WHERE table_id BETWEEN ? AND ? ORDER BY table_id, column_name",
                      {std::to_string(table_id.value_or(0)), std::to_string(table_id.value_or(INT64_MAX))});
  }

  void put_mask(const Mask& mask) override {
    run("REPLACE INTO masks VALUES (?, ?, ?)", {std::to_string(mask.table_id), mask.column, dump(mask)});
  }

  void remove_mask(std::int64_t table_id, const std::string& column) override {
    run("DELETE FROM masks WHERE table_id = ? AND column_name = ?", {std::to_string(table_id), column});
  }

  std::vector<TrashEntry> trash(std::int64_t expiry) override {
    std::vector<TrashEntry> entries =
        load<TrashEntry>("SELECT definition FROM trash WHERE expiry <= ?", {std::to_string(expiry)});
    std::ranges::sort(entries, {}, &TrashEntry::id);
    return entries;
  }

  void put_trash(const TrashEntry& entry) override {
    run("REPLACE INTO trash VALUES (?, ?, ?)", {entry.id, std::to_string(entry.expiry), dump(entry)});
  }
  void remove_trash(const std::string& id) override { run("DELETE FROM trash WHERE id = ?", {id}); }

  std::vector<ChosenEndpoint> chosen_endpoints() override {
    std::vector<ChosenEndpoint> endpoints;
    for (const Sqlite::Row& row : run("SELECT text, chooser FROM endpoints")) endpoints.push_back({row[0], row[1]});
    return endpoints;
  }

  void add_chosen_endpoint(const ChosenEndpoint& endpoint) override {
    run("INSERT OR IGNORE INTO endpoints VALUES (?, ?)", {endpoint.text, endpoint.chooser});
  }

 private:
  std::vector<std::string> names(std::string_view sql) {
    std::vector<std::string> found;
    for (const Sqlite::Row& row : run(sql)) found.push_back(row[0]);
    return found;
  }

  std::vector<Sqlite::Row> run(std::string_view sql, std::initializer_list<std::string_view> values = {}) {
    const std::scoped_lock lock(mutex_);
    return sqlite_.run(sql, values);
  }

  [[nodiscard]] std::string stored_path(const std::string& path) const {
    return !home_.empty() && path.starts_with(home_ + "/") ? "~" + path.substr(home_.size()) : path;
  }
  [[nodiscard]] std::string full_path(const std::string& path) const {
    return path.starts_with("~/") ? home_ + path.substr(1) : path;
  }

  template <typename Definition>
  [[nodiscard]] std::string dump(Definition definition) const {
    edit_paths(definition, [&](std::string& path) { path = stored_path(path); });
    try {
      return nlohmann::json(definition).dump();
    } catch (const nlohmann::json::type_error&) {
      sqlite_.fail("it cannot hold a name or a path that is not UTF-8", "rename that file or folder");
    }
  }

  template <typename Definition>
  [[nodiscard]] Definition parse(const std::string& text) const {
    try {
      auto definition = nlohmann::json::parse(text).get<Definition>();
      edit_paths(definition, [&](std::string& path) { path = full_path(path); });
      return definition;
    } catch (const nlohmann::json::exception&) {
      sqlite_.fail("a definition in it is damaged", "restore the file from a backup");
    }
  }

  template <typename Definition>
  std::vector<Definition> load(std::string_view sql, std::initializer_list<std::string_view> values) {
    std::vector<Definition> definitions;
    for (const Sqlite::Row& row : run(sql, values)) definitions.push_back(parse<Definition>(row[0]));
    return definitions;
  }

  std::vector<Partition> partitions_between(std::int64_t table_id, std::string_view least, std::string_view most) {
    std::vector<Partition> partitions;
    for (Sqlite::Row& row :
         run("SELECT name, location, statistics FROM partitions WHERE table_id = ? AND name BETWEEN ? AND ? ORDER BY 1",
             {std::to_string(table_id), least, most})) {
      partitions.push_back(
          {std::move(row[0]), full_path(row[1]), row[2].empty() ? Properties() : parse<Properties>(row[2])});
    }
    return partitions;
  }

  template <typename Definition>
  static std::optional<Definition> first(std::vector<Definition> definitions) {
    return definitions.empty() ? std::nullopt : std::optional(std::move(definitions[0]));
  }

  int readable_version() {
    const int version = std::stoi(run("PRAGMA user_version")[0][0]);
    if (version > kFormatVersion) {
      sqlite_.fail(fmt::format("its format is version {}, and this Dipper reads up to {}", version, kFormatVersion),
                   "upgrade Dipper");
    }
    return version;
  }

  void upgrade() {
    const int found = readable_version();
    if (found == kFormatVersion) return;  // Another process came first.
    for (const auto& [since, statement] : kSchema) {
      if (since > found) run(statement);
    }
    run(fmt::format("PRAGMA user_version = {}", kFormatVersion));
  }

  std::recursive_mutex mutex_;
  Sqlite sqlite_;
  std::string home_;
};

}  // namespace

std::unique_ptr<Home> open_sqlite_catalog(const std::filesystem::path& file, const std::filesystem::path& home) {
  return std::make_unique<SqliteCatalog>(file, home);
}

std::unique_ptr<Home> open_memory_catalog() { return std::make_unique<SqliteCatalog>(":memory:", ""); }

}  // namespace dipper::catalog

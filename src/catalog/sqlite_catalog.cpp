// The catalog in a home folder, with the SQL of its databases, tables and partitions.
#include "catalog/records.h"

namespace dipper::catalog {
namespace {

class SqliteDatabases final : public DatabaseStore, Store {
 public:
  using Store::Store;

  std::vector<std::string> names() override { return records_->names("SELECT name FROM databases ORDER BY name"); }

  std::optional<Database> find(const std::string& name) override {
    return first(records_->load<Database>("SELECT definition FROM databases WHERE name = ?", {name}));
  }

  void add(const Database& database) override {
    records_->run("INSERT INTO databases VALUES (?, ?)", {database.name, records_->dump(database)});
  }

  void update(const Database& database) override {
    records_->run("UPDATE databases SET definition = ? WHERE name = ?", {records_->dump(database), database.name});
  }

  void remove(const std::string& name) override { records_->run("DELETE FROM databases WHERE name = ?", {name}); }
};

class SqliteTables final : public TableStore, Store {
 public:
  using Store::Store;

  std::vector<Table> list(const std::string& database) override {
    return records_->load<Table>("SELECT json_set(definition, '$.id', id) FROM tables WHERE database = ? ORDER BY name",
                                 {database});
  }

  std::optional<Table> find(const std::string& database, const std::string& name) override {
    return first(records_->load<Table>(
        "SELECT json_set(definition, '$.id', id) FROM tables WHERE database = ? AND name = ?", {database, name}));
  }

  std::int64_t put(const Table& table) override {
    return std::stoll(records_->run(
        "INSERT INTO tables VALUES (nullif(?1, '0'), ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET database = ?2, "
        "name = ?3, definition = ?4 RETURNING id",
        {std::to_string(table.id), table.database, table.name, records_->dump(table)})[0][0]);
  }

  void remove(std::int64_t id) override { records_->run("DELETE FROM tables WHERE id = ?", {std::to_string(id)}); }

  std::vector<TableLocation> locations(const std::string& prefix) override {
    const std::string stored = records_->stored_path(prefix);
    std::vector<TableLocation> places = locations_between(stored, stored + '\xFF');
    if (!prefix.empty() && records_->home().starts_with(prefix)) {
      std::ranges::move(locations_between("~/", "~/\xFF"), std::back_inserter(places));
    }
    return places;
  }

  std::vector<TableLocation> located_at(const std::string& folder) override {
    return locations_between(records_->stored_path(folder), records_->stored_path(folder));
  }

 private:
  std::vector<TableLocation> locations_between(std::string_view least, std::string_view most) {
    std::vector<TableLocation> places;
    for (const Sqlite::Row& row : records_->select(
             "SELECT id, database, name, definition ->> 'location' AS place, 0 FROM tables WHERE place != '' AND place "
             "BETWEEN ?1 AND ?2 UNION ALL SELECT id, database, tables.name, location, 1 FROM partitions JOIN tables ON "
             "id = table_id WHERE location != '' AND location BETWEEN ?1 AND ?2",
             {least, most})) {
      places.push_back({std::stoll(row[0]), row[1], row[2], records_->full_path(row[3]), row[4] == "1"});
    }
    return places;
  }
};

class SqlitePartitions final : public PartitionStore, Store {
 public:
  using Store::Store;

  std::vector<Partition> list(std::int64_t table_id, const PartitionFilter& filter) override {
    return partitions_between(table_id, filter.prefix, filter.prefix + '\xFF');
  }

  bool any(std::int64_t table_id) override {
    return !records_->select("SELECT 1 FROM partitions WHERE table_id = ? LIMIT 1", {std::to_string(table_id)}).empty();
  }

  std::map<std::string, Partition> find_all(std::int64_t table_id, const std::vector<std::string>& names) override {
    std::map<std::string, Partition> found;
    for (const std::string& name : names) {
      for (Partition& partition : partitions_between(table_id, name, name)) found.emplace(name, std::move(partition));
    }
    return found;
  }

  void put(std::int64_t table_id, const Partition& partition) override {
    records_->run("REPLACE INTO partitions VALUES (?, ?, ?, ?, ?)",
                  {std::to_string(table_id), partition.name, records_->stored_path(partition.location),
                   partition.statistics.empty() ? "" : records_->dump(partition.statistics),
                   partition.has_own_format() ? records_->dump(partition.format) : ""});
  }

  void remove(std::int64_t table_id, const std::string& name) override {
    records_->run("DELETE FROM partitions WHERE table_id = ? AND name = ?", {std::to_string(table_id), name});
  }

 private:
  std::vector<Partition> partitions_between(std::int64_t table_id, std::string_view least, std::string_view most) {
    std::vector<Partition> partitions;
    for (Sqlite::Row& row : records_->select(
             "SELECT name, location, statistics, format FROM partitions WHERE table_id = ? AND name BETWEEN ? AND ? "
             "ORDER BY 1",
             {std::to_string(table_id), least, most})) {
      partitions.push_back({std::move(row[0]), records_->full_path(row[1]),
                            row[2].empty() ? Properties() : records_->parse<Properties>(row[2])});
      if (!row[3].empty()) partitions.back().format = records_->parse<PartitionFormat>(row[3]);
    }
    return partitions;
  }
};

class SqliteCatalog final : public Home {
 public:
  explicit SqliteCatalog(std::unique_ptr<Records> records) : Home(*records), records_(std::move(records)) {}

  void transact(const std::function<void()>& work) override { records_->transact(work); }
  DatabaseStore& databases() override { return databases_; }
  TableStore& tables() override { return tables_; }
  PartitionStore& partitions() override { return partitions_; }
  CommitStore& commits() override { return commits_; }
  PipeStore& pipes() override { return pipes_; }
  FunctionStore& functions() override { return functions_; }
  Records& records() override { return *records_; }
  void copy_to(const std::filesystem::path& file) override { records_->run("VACUUM INTO ?", {file.native()}); }

 private:
  std::unique_ptr<Records> records_;
  SqliteDatabases databases_{*records_};
  SqliteTables tables_{*records_};
  SqlitePartitions partitions_{*records_};
  CommitStore commits_{*records_};
  PipeStore pipes_{*records_};
  FunctionStore functions_{*records_};
};

}  // namespace

std::unique_ptr<Home> open_sqlite_catalog(const std::filesystem::path& file, const std::filesystem::path& home) {
  return std::make_unique<SqliteCatalog>(std::make_unique<Records>(file, home));
}

std::unique_ptr<Home> open_memory_catalog() {
  return std::make_unique<SqliteCatalog>(std::make_unique<Records>(Connections::kInMemory, ""));
}

}  // namespace dipper::catalog

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/commit_log.h"
#include "catalog/grant.h"
#include "catalog/index.h"
#include "catalog/partition_filter.h"
#include "catalog/pipe.h"
#include "common/config/properties.h"

/// Stored definitions. Names are in lower case. Types, queries and expressions are HiveQL text.
namespace dipper::catalog {

inline constexpr const char* kDefaultDatabase = "default";

struct Database {
  std::string name;
  std::string comment;
  Properties properties;
  /// The folder of its tables, or empty for one in the warehouse.
  std::string location;
};

struct Column {
  std::string name;
  std::string type;
  std::string comment;

  bool operator==(const Column&) const = default;
};

struct Table {
  enum class Kind : std::uint8_t { Topic, View, Files };

  /// Survives a rename, and is never used again.
  std::int64_t id = 0;
  std::string database;
  std::string name;
  Kind kind = Kind::Topic;
  std::vector<Column> columns;
  std::string comment;
  Properties properties;
  Properties serde_properties;

  // Only a view has these.
  std::string query;
  /// The database of the query's unqualified names.
  std::string query_database;
  /// What the query called each column when the view was made. They fix what a `*` in it stands for. Another
  /// engine's view has none, and goes by position.
  std::vector<std::string> query_columns;
  /// With whose rights it reads, or empty for the home folder's owner; and the tables that were checked for that user.
  std::string definer;
  std::vector<std::int64_t> checked_tables;

  // Only a table of files has these.
  std::vector<Column> partition_keys;
  std::string location;
  /// The class that says how its files are laid out.
  std::string serde;
  bool external = false;
  /// The CLUSTERED BY clause, which is only recorded.
  std::string buckets;

  // Only a table that another engine defined has these.
  /// What it is, if Dipper cannot read it, such as `a transactional table`.
  std::string unreadable;
  /// The same, if a file that Dipper added would make that engine misread it.
  std::string unwritable;
  /// Hadoop's classes for an unreadable table, which its own engine needs back.
  std::string input_format;
  std::string output_format;

  /// Whether a session's own catalog holds it. Not stored.
  bool temporary = false;
  /// Whether it stands for a hidden folder in that of the table with its name and id. Not stored.
  bool hidden = false;

  /// Its own over its SerDe's.
  [[nodiscard]] Properties all_properties() const {
    Properties all = properties;
    all.insert(serde_properties.begin(), serde_properties.end());
    return all;
  }
};

struct Partition {
  /// As Hive spells its folder, such as `day=2031-04-09/hour=7`, with each value in its type's normal form.
  std::string name;
  /// Empty for the folder of that name in the table's.
  std::string location;
  /// What ANALYZE TABLE found.
  Properties statistics;
  /// Whether a metastore gives it another format than its table's. Not stored.
  bool has_own_format = false;
};

/// The folder of a table, or of a partition with a location of its own.
struct Place {
  std::int64_t table_id = 0;
  std::string database;
  std::string table;
  std::string location;
  bool is_partition = false;
};

/// A macro, or a function in a native library.
struct Function {
  std::string database;
  std::string name;
  std::vector<Column> parameters;
  /// Empty for a native function.
  std::string body;
  std::string library;
  std::string symbol;
};

/// What one statement has removed from one table, while that can still be undone.
struct TrashEntry {
  /// A folder of the table, and the one in the trash that has its files.
  struct Folder {
    std::string origin;
    std::string location;
    std::size_t files = 0;
  };

  std::string id;
  /// Such as `TRUNCATE`.
  std::string operation;
  /// In milliseconds since 1970.
  std::int64_t time = 0;
  std::int64_t expiry = 0;
  /// The files reach the trash when the log forgets this commit.
  std::string commit;
  /// For whom that acted in HDFS, or empty.
  std::string user;
  std::vector<Folder> folders;

  Table table;
  std::vector<Grant> grants;
  std::vector<Mask> masks;
  bool is_dropped = false;
  // Only a dropped table has these.
  std::vector<Partition> partitions;
  std::vector<Index> indexes;
};

/// Brokers or a URL that someone has written in a table's definition.
struct ChosenEndpoint {
  std::string text;
  /// A principal, or empty for the home folder's owner.
  std::string chooser;
};

/// Every change is atomic and durable, and other processes see it at once. Calls throw Storage, and with a
/// metastore also ServerUnreachable, ServerRefused or Conflict. Thread-safe.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// Runs `work` so that its calls are one change, and no other writer comes between them.
  virtual void transact(const std::function<void()>& work) = 0;
  /// If the definitions are kept elsewhere, finishes the changes there whose writers are gone. It throws nothing for a
  /// change that must wait on, since this catalog shows that already.
  virtual void catch_up() {}

  virtual std::vector<std::string> database_names() = 0;
  virtual std::optional<Database> find_database(const std::string& name) = 0;
  virtual void add_database(const Database& database) = 0;
  virtual void update_database(const Database& database) = 0;
  /// Also removes what it holds.
  virtual void remove_database(const std::string& name) = 0;

  virtual std::vector<Table> tables(const std::string& database) = 0;
  virtual std::optional<Table> find_table(const std::string& database, const std::string& name) = 0;
  /// Adds a table whose id is 0, and otherwise replaces the one with that id. Returns the id.
  virtual std::int64_t put_table(const Table& table) = 0;
  /// Also removes its partitions, indexes, grants and masks.
  virtual void remove_table(std::int64_t id) = 0;
  /// Removes those from a table that another engine has dropped.
  virtual void forget_table(const std::string& /*database*/, const std::string& /*name*/) {}

  // These take the id of a table that this object has given or stored.
  /// In the order of their names.
  virtual std::vector<Partition> partitions(std::int64_t table_id, const PartitionFilter& filter) = 0;
  virtual bool has_partitions(std::int64_t table_id) = 0;
  /// Those that exist, by their names.
  virtual std::map<std::string, Partition> find_partitions(std::int64_t table_id,
                                                           const std::vector<std::string>& names) = 0;
  std::optional<Partition> find_partition(std::int64_t table_id, const std::string& name) {
    auto found = find_partitions(table_id, {name}).extract(name);
    return found ? std::optional(std::move(found.mapped())) : std::nullopt;
  }
  virtual void put_partition(std::int64_t table_id, const Partition& partition) = 0;
  virtual void remove_partition(std::int64_t table_id, const std::string& name) = 0;
  /// Of a metastore's tables, only those that this home has seen, where they were then.
  virtual std::vector<Place> places() = 0;

  virtual CommitLog commit_log() = 0;
  virtual void put_commit(const Commit& commit) = 0;
  virtual void remove_commit(const std::string& id) = 0;
  /// Raises the log's version, and returns it.
  virtual std::int64_t next_version() = 0;

  /// Of every database, in the order of their names.
  virtual std::vector<Pipe> pipes() = 0;
  virtual std::optional<Pipe> find_pipe(const std::string& database, const std::string& name) = 0;
  virtual void put_pipe(const Pipe& pipe) = 0;
  virtual void remove_pipe(const std::string& database, const std::string& name) = 0;

  /// Of one table or of all, in the order of their names.
  virtual std::vector<Index> indexes(std::optional<std::int64_t> table_id) = 0;
  virtual void put_index(const Index& index) = 0;
  virtual void remove_index(std::int64_t table_id, const std::string& name) = 0;

  virtual std::vector<Function> functions() = 0;
  virtual std::optional<Function> find_function(const std::string& database, const std::string& name) = 0;
  virtual void add_function(const Function& function) = 0;
  virtual void remove_function(const std::string& database, const std::string& name) = 0;

  virtual std::vector<Grant> grants_on(const std::string& object) = 0;
  /// On the objects that begin so.
  virtual std::vector<Grant> grants_to(const std::string& principal, const std::string& prefix) = 0;
  virtual std::vector<Grant> grants() = 0;
  virtual void put_grant(const Grant& grant) = 0;
  virtual void remove_grant(const Grant& grant) = 0;

  /// In order, with `admin` and `public`.
  virtual std::vector<std::string> roles() = 0;
  virtual void add_role(const std::string& name) = 0;
  /// Also removes the grants of it and to it.
  virtual void remove_role(const std::string& name) = 0;

  /// Of one table or of all.
  virtual std::vector<Mask> masks(std::optional<std::int64_t> table_id) = 0;
  virtual void put_mask(const Mask& mask) = 0;
  virtual void remove_mask(std::int64_t table_id, const std::string& column) = 0;

  /// Those that expire by that time, oldest first.
  virtual std::vector<TrashEntry> trash(std::int64_t expiry) = 0;
  virtual void put_trash(const TrashEntry& entry) = 0;
  virtual void remove_trash(const std::string& id) = 0;

  virtual std::vector<ChosenEndpoint> chosen_endpoints() = 0;
  virtual void add_chosen_endpoint(const ChosenEndpoint& endpoint) = 0;
};

/// Of every database.
inline std::vector<Table> all_tables(Catalog& catalog) {
  std::vector<Table> all;
  for (const std::string& database : catalog.database_names()) {
    for (Table& table : catalog.tables(database)) all.push_back(std::move(table));
  }
  return all;
}

}  // namespace dipper::catalog

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/partition_filter.h"
#include "common/config/properties.h"

namespace dipper::catalog {

inline constexpr const char* kDefaultDatabase = "default";
/// The property that names an Iceberg table's current metadata file.
inline constexpr const char* kMetadataLocation = "metadata_location";

struct Database {
  std::string name;
  std::string comment;
  Properties properties;
  /// The folder of the database's tables, or empty for the default folder in the warehouse.
  std::string location;
};

struct Column {
  std::string name;
  std::string type;
  std::string comment;

  bool operator==(const Column&) const = default;
};

struct Table {
  enum class Kind : std::uint8_t { Topic, View, Files, Iceberg };

  /// The id survives a rename, and is never reused.
  std::int64_t id = 0;
  std::string database;
  std::string name;
  Kind kind = Kind::Topic;
  std::vector<Column> columns;
  std::string comment;
  Properties properties;
  Properties serde_properties;

  // Fields for views only.
  std::string query;
  /// The database of the query's unqualified names.
  std::string query_database;
  /// The query's column names when the view was created, which fix what a `*` in the query stands for. Empty for
  /// another engine's view, whose columns are matched by position.
  std::vector<std::string> query_columns;
  /// The user whose rights the view has (empty for the home folder's owner), and the tables checked for that user.
  std::string definer;
  std::vector<std::int64_t> checked_tables;

  // Fields for tables of files only.
  std::vector<Column> partition_keys;
  std::string location;
  /// The SerDe class, which determines the format of the files.
  std::string serde;
  bool external = false;
  /// The CLUSTERED BY clause, which is only recorded.
  std::string buckets;

  // Fields only for tables that another engine defined.
  /// If Dipper cannot read the table, a description such as `a transactional table`.
  std::string unreadable;
  /// A similar description, if the other engine would misread the table after Dipper added a file.
  std::string unwritable;
  /// The Hadoop format classes, where the SerDe does not imply them: for SequenceFiles, and for an unreadable table.
  std::string input_format;
  std::string output_format;

  /// Whether the table is in a session's own catalog. Not stored.
  bool temporary = false;
  /// Whether this definition describes a hidden subfolder of the table with the same name and id. Not stored.
  bool hidden = false;

  /// The table's and the SerDe's properties together. The table's properties take precedence.
  [[nodiscard]] Properties all_properties() const {
    Properties all = properties;
    all.insert(serde_properties.begin(), serde_properties.end());
    return all;
  }
};

/// How a partition's files are stored, where that is not as its table's are. The fields are those of `Table`.
struct PartitionFormat {
  std::string serde;
  Properties serde_properties;
  std::string input_format;
  std::string output_format;
  std::string unreadable;

  bool operator==(const PartitionFormat&) const = default;
};

struct Partition {
  /// The folder name as Hive spells it, such as `day=2031-04-09/hour=7`, with each value in its type's normal form.
  std::string name;
  /// Empty if the partition is the folder `name` below the table's location.
  std::string location;
  /// What ANALYZE TABLE found.
  Properties statistics;
  /// Empty if the partition has its table's format.
  PartitionFormat format;

  [[nodiscard]] bool has_own_format() const { return format != PartitionFormat(); }
};

/// The folder of a table, or of a partition with a location of its own.
struct TableLocation {
  std::int64_t table_id = 0;
  std::string database;
  std::string table;
  std::string location;
  bool is_partition = false;
};

class DatabaseStore {
 public:
  virtual ~DatabaseStore() = default;

  /// Sorted.
  virtual std::vector<std::string> names() = 0;
  virtual std::optional<Database> find(const std::string& name) = 0;
  virtual void add(const Database& database) = 0;
  virtual void update(const Database& database) = 0;
  /// Also removes the database's tables, functions and pipes.
  virtual void remove(const std::string& name) = 0;
};

class TableStore {
 public:
  virtual ~TableStore() = default;

  /// Sorted by name.
  virtual std::vector<Table> list(const std::string& database) = 0;
  virtual std::optional<Table> find(const std::string& database, const std::string& name) = 0;
  /// Adds a table whose id is 0, and otherwise replaces the table with that id. Returns the id.
  virtual std::int64_t put(const Table& table) = 0;
  /// Replaces the definition of an Iceberg table, if the table still has the name and id of `next` and its metadata
  /// file is still `expected`. Returns false otherwise. A metastore is told at once, and may throw OutcomeUnknown; for
  /// any other catalog, call this in a transaction.
  virtual bool swap(const Table& next, const std::string& expected) {
    std::optional<Table> now = find(next.database, next.name);
    if (!now || now->id != next.id || now->properties[kMetadataLocation] != expected) return false;
    put(next);
    return true;
  }
  /// Also removes the table's partitions, indexes, grants and masks.
  virtual void remove(std::int64_t id) = 0;
  /// Removes the indexes, grants and masks of a table that another engine has dropped from the metastore.
  virtual void forget(const std::string& /*database*/, const std::string& /*name*/) {}
  /// The tables and partitions whose locations begin with the prefix, and those at exactly one folder. With a
  /// metastore, both list only the tables that this home has seen, at the locations that they had then.
  virtual std::vector<TableLocation> locations(const std::string& prefix) = 0;
  virtual std::vector<TableLocation> located_at(const std::string& folder) = 0;
};

/// A `table_id` must be that of a table which the same catalog has returned or stored.
class PartitionStore {
 public:
  virtual ~PartitionStore() = default;

  /// Sorted by name. The result may include partitions that do not pass the filter.
  virtual std::vector<Partition> list(std::int64_t table_id, const PartitionFilter& filter) = 0;
  virtual bool any(std::int64_t table_id) = 0;
  /// The named partitions that exist, by name.
  virtual std::map<std::string, Partition> find_all(std::int64_t table_id, const std::vector<std::string>& names) = 0;
  std::optional<Partition> find(std::int64_t table_id, const std::string& name) {
    auto found = find_all(table_id, {name}).extract(name);
    return found ? std::optional(std::move(found.mapped())) : std::nullopt;
  }
  virtual void put(std::int64_t table_id, const Partition& partition) = 0;
  virtual void remove(std::int64_t table_id, const std::string& name) = 0;
};

}  // namespace dipper::catalog

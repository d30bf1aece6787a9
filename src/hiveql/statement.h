#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/config/properties.h"
#include "hiveql/query.h"
#include "hiveql/rights.h"

namespace dipper::hiveql {

struct ColumnDefinition {
  std::string name;
  /// Its fields keep the letter case in which they were written.
  Type type;
  std::string comment;
  Position position;
  /// In ALTER TABLE, the names that lead to a nested field, outermost first.
  std::vector<std::string> parents;
  bool not_null = false;
};

/// One field of PARTITIONED BY SPEC, such as `bucket(16, id)`.
struct PartitionTransform {
  /// `identity`, `bucket`, `truncate`, `year`, `month`, `day`, `hour` or `void`.
  std::string transform;
  /// The number of buckets, or the width to truncate to.
  std::int64_t size = 0;
  /// A column's name, followed by the names that lead to a nested field.
  std::vector<std::string> column;
  Position position;
};

/// One key in a PARTITION clause.
struct PartitionTerm {
  std::string key;
  /// Only DROP takes another than `=`. `<>` is `!=`.
  std::string comparison;
  /// Empty for a key that stands alone.
  Box<Expr> value;
  Position position;
};
/// Empty without a PARTITION clause.
using PartitionSpec = std::vector<PartitionTerm>;

/// What ROW FORMAT and STORED AS say.
struct FileFormat {
  /// Such as `parquet`, or the class after INPUTFORMAT.
  std::string stored_as;
  bool delimited = false;
  std::string serde;
  /// Includes what ROW FORMAT DELIMITED says, under the SerDe's names.
  Properties serde_properties;
};

struct Insert {
  struct Directory {
    std::string path;
    FileFormat format;
    bool local = false;
  };

  /// Has only a position if the target is a directory.
  TableName table;
  std::optional<Directory> directory;
  bool overwrite = false;
  PartitionSpec partition;
  bool if_not_exists = false;
  std::vector<std::string> columns;
  Query query;
};

/// Each branch's query begins with a SELECT, and these share one FROM clause.
struct MultiInsert {
  std::vector<Insert> branches;
};

/// MERGE, or an UPDATE or DELETE, which has no source and one clause.
struct Merge {
  struct Clause {
    enum class Action : std::uint8_t { Update, Delete, Insert };
    Action action = Action::Update;
    Box<Expr> condition;
    /// An INSERT may name none.
    std::vector<std::string> columns;
    std::vector<Expr> values;
    Position position;
  };

  std::vector<CommonTable> with;
  TableName table;
  std::string alias;
  std::optional<Source> source;
  /// ON, or WHERE.
  Box<Expr> condition;
  std::vector<Clause> clauses;
};

struct ApplyChanges {
  TableName table;
  bool snapshot = false;
  /// Whether the source is a table's name, whose topic holds Debezium's events.
  bool debezium = false;
  Source source;
  /// Empty if Debezium's records supply them.
  std::vector<std::string> keys;
  Box<Expr> delete_when;
  /// A column's name, or empty.
  std::string sequence;
  std::vector<std::string> left_out;
  /// Empty for all.
  std::vector<std::string> tracked;
  int type = 1;
};

struct PipeBody {
  std::variant<Insert, ApplyChanges> statement;
  /// As it was written.
  std::string text;
};

/// What follows START AT or MOVE TO.
struct PipePlace {
  enum class Kind : std::uint8_t { Earliest, Latest, Time, Offsets };
  Kind kind = Kind::Earliest;
  Box<Expr> time;
  /// By partition.
  std::map<std::int64_t, std::int64_t> offsets;
  Position position;
};

struct CreatePipe {
  bool if_not_exists = false;
  TableName name;
  /// 0 without EVERY.
  std::int64_t every_seconds = 0;
  PipePlace start;
  Properties properties;
  PipeBody body;
};

struct AlterPipe {
  struct Pause {
    bool paused;
  };
  struct Schedule {
    std::int64_t every_seconds;
  };
  struct SetProperties {
    Properties properties;
  };
  struct UnsetProperties {
    std::vector<std::string> keys;
  };
  struct SetOwner {
    /// Empty for the home folder's owner.
    std::string user;
  };
  TableName name;
  std::variant<Pause, Schedule, SetProperties, UnsetProperties, SetOwner, PipePlace, PipeBody> action;
};

struct CreateIndex {
  enum class Kind : std::uint8_t { Bloom, Ngram };
  bool if_not_exists = false;
  std::string name;
  TableName table;
  std::vector<Expr> columns;
  Kind kind = Kind::Bloom;
  bool deferred = false;
  std::int64_t every_seconds = 0;
  Properties properties;
};

struct AlterIndex {
  std::string name;
  TableName table;
  /// 0 for UNSCHEDULE, and empty for REBUILD.
  std::optional<std::int64_t> every_seconds;
};

struct DropIndex {
  bool if_exists = false;
  std::string name;
  TableName table;
};

struct ShowIndexes {
  TableName table;
};

struct RunPipe {
  TableName name;
};

struct DropPipe {
  bool if_exists = false;
  TableName name;
};

struct ShowPipes {
  std::string database;
  std::optional<std::string> pattern;
};

/// SHOW CREATE PIPE.
struct ShowPipe {
  TableName name;
};

struct LoadData {
  bool local = false;
  std::string path;
  bool overwrite = false;
  TableName table;
  PartitionSpec partition;
};

struct Explain {
  Query query;
};

struct CreateTable {
  struct Buckets {
    std::vector<std::string> columns;
    std::vector<SortKey> sorted_by;
    std::int64_t count = 0;
  };
  struct LikeFile {
    /// Such as `parquet`.
    std::string format;
    std::string path;
    Position position;
  };

  TableName table;
  bool temporary = false;
  bool external = false;
  bool if_not_exists = false;
  std::vector<ColumnDefinition> columns;
  std::string comment;
  /// Before AS SELECT they have no types.
  std::vector<ColumnDefinition> partitioned_by;
  /// PARTITIONED BY SPEC.
  std::vector<PartitionTransform> partition_spec;
  std::optional<Buckets> buckets;
  /// The class after STORED BY.
  std::string storage_handler;
  FileFormat format;
  std::string location;
  Properties properties;
  std::optional<TableName> like;
  std::optional<LikeFile> like_file;
  std::optional<Query> query;
};

struct CreateView {
  TableName view;
  bool replace = false;
  bool if_not_exists = false;
  /// Without types.
  std::vector<ColumnDefinition> columns;
  std::string comment;
  Properties properties;
  Query query;
};

struct DropTable {
  TableName table;
  bool view = false;
  bool if_exists = false;
  bool purge = false;
};

struct UndropTable {
  TableName table;
};

struct PurgeTrash {
  /// Empty for all that has expired.
  std::optional<TableName> table;
};

struct ShowTrash {};

struct TruncateTable {
  TableName table;
  PartitionSpec partition;
  bool purge = false;
};

struct AlterTable {
  struct SetProperties {
    Properties properties;
    bool of_serde = false;
  };
  struct UnsetProperties {
    std::vector<std::string> keys;
    bool if_exists = false;
  };
  struct Rename {
    TableName to;
  };
  struct AddColumns {
    std::vector<ColumnDefinition> columns;
    bool replace = false;
  };
  struct ChangeColumn {
    /// A nested field's parents are those of `to`.
    std::string name;
    /// Has no type in RENAME COLUMN.
    ColumnDefinition to;
    /// The column that it is to follow, or an empty name for FIRST.
    std::optional<std::string> after;
  };
  struct SetLocation {
    std::string location;
  };
  struct DropColumn {
    /// Has only a name, parents and a position.
    ColumnDefinition column;
    bool if_exists = false;
  };
  /// SET FILEFORMAT or SET SERDE.
  struct SetFormat {
    FileFormat format;
  };
  struct SetPartitionSpec {
    std::vector<PartitionTransform> fields;
  };
  /// EXECUTE ROLLBACK or SET_CURRENT_SNAPSHOT.
  struct SetSnapshot {
    /// A snapshot's id. For ROLLBACK it may be a time, and for SET_CURRENT_SNAPSHOT a branch's or tag's name.
    Box<Expr> target;
    bool is_rollback = false;
  };
  TableName table;
  std::variant<SetProperties, UnsetProperties, Rename, AddColumns, ChangeColumn, SetLocation, DropColumn, SetFormat,
               SetPartitionSpec, SetSnapshot>
      action;
};

/// ALTER TABLE ... EXECUTE EXPIRE_SNAPSHOTS. With only a table, the table's properties say what expires.
struct ExpireSnapshots {
  TableName table;
  /// What stands alone in the brackets: a time before which snapshots expire, or a string of ids with commas between.
  Box<Expr> argument;
  /// The times of BETWEEN.
  Box<Expr> from;
  Box<Expr> to;
  std::optional<std::int64_t> retain_last;
};

/// OPTIMIZE TABLE ... REWRITE DATA, or ALTER TABLE ... COMPACT.
struct OptimizeTable {
  TableName table;
  /// Only COMPACT has these two: its PARTITION clause, and its kind in lower case, such as `major`.
  PartitionSpec partition;
  std::string kind;
  Box<Expr> where;
  std::vector<SortKey> order_by;
  /// WITH OVERWRITE TBLPROPERTIES.
  Properties properties;
};

struct AlterPartitions {
  struct Add {
    /// Each with its location, or an empty one.
    std::vector<std::pair<PartitionSpec, std::string>> partitions;
    bool if_not_exists = false;
  };
  struct Drop {
    std::vector<PartitionSpec> partitions;
    bool if_exists = false;
    bool purge = false;
  };
  struct Rename {
    PartitionSpec from;
    PartitionSpec to;
  };
  struct SetLocation {
    PartitionSpec partition;
    std::string location;
  };
  /// SET FILEFORMAT, SET SERDE or SET SERDEPROPERTIES.
  struct SetFormat {
    PartitionSpec partition;
    FileFormat format;
  };
  TableName table;
  std::variant<Add, Drop, Rename, SetLocation, SetFormat> action;
};

/// MSCK.
struct CheckTable {
  TableName table;
  bool repair = false;
  bool adds = true;
  bool drops = false;
};

struct Concatenate {
  TableName table;
  PartitionSpec partition;
};

struct AnalyzeTable {
  TableName table;
  PartitionSpec partition;
  bool counts_rows = true;
};

struct ShowPartitions {
  TableName table;
  PartitionSpec partition;
  Box<Expr> where;
  std::vector<SortKey> order_by;
  std::optional<std::int64_t> limit;
};

struct CreateDatabase {
  std::string name;
  bool if_not_exists = false;
  std::string comment;
  std::string location;
  Properties properties;
};

struct DropDatabase {
  std::string name;
  bool if_exists = false;
  bool cascade = false;
};

struct Use {
  std::string database;
};

struct CreateMacro {
  std::string name;
  bool temporary = false;
  std::vector<ColumnDefinition> parameters;
  Expr body;
};

struct CreateFunction {
  std::string name;
  bool temporary = false;
  std::string symbol;
  std::string library;
};

/// DROP FUNCTION or DROP MACRO.
struct DropFunction {
  std::string name;
  bool temporary = false;
  bool if_exists = false;
};

struct ShowNames {
  enum class Of : std::uint8_t { Databases, Tables, Views, Functions, Topics };
  Of of = Of::Tables;
  std::string database;
  std::optional<std::string> pattern;
};

struct ShowTable {
  enum class Part : std::uint8_t { Definition, Columns, TableProperties };
  Part part = Part::Definition;
  TableName table;
  /// A pattern for columns, or one property's key.
  std::optional<std::string> only;
};

struct DescribeTable {
  enum class Detail : std::uint8_t { Plain, Extended, Formatted };
  Detail detail = Detail::Plain;
  TableName table;
  PartitionSpec partition;
  std::string column;
};

struct DescribeDatabase {
  std::string name;
};

struct DescribeFunction {
  std::string name;
};

/// Lists the settings without a key, and shows one without a value.
struct Set {
  std::string key;
  std::optional<std::string> value;
};

/// Without keys, resets every setting.
struct Reset {
  std::vector<std::string> keys;
};

struct ShowJobs {
  /// SHOW LOG FOR JOB, if it is given.
  std::optional<std::string> log_of;
};

struct KillQuery {
  std::vector<std::string> ids;
};

/// SOURCE.
struct RunFile {
  std::string path;
};

using Statement =
    std::variant<Query, Insert, MultiInsert, Merge, LoadData, Explain, CreateTable, CreateView, DropTable,
                 TruncateTable, AlterTable, AlterPartitions, CheckTable, Concatenate, AnalyzeTable, ShowPartitions,
                 CreateDatabase, DropDatabase, Use, CreateMacro, CreateFunction, DropFunction, ShowNames, ShowTable,
                 DescribeTable, DescribeDatabase, DescribeFunction, Set, Reset, RunFile, ApplyChanges, CreatePipe,
                 AlterPipe, RunPipe, DropPipe, ShowPipes, ShowPipe, CreateIndex, AlterIndex, DropIndex, ShowIndexes,
                 ShowJobs, KillQuery, DefineRole, GrantRoles, GrantPrivileges, SetOwner, SetRole, ShowRoles, ShowGrants,
                 SetMask, UndropTable, PurgeTrash, ShowTrash, ExpireSnapshots, OptimizeTable>;

}  // namespace dipper::hiveql

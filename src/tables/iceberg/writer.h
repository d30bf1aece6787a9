#pragma once

#include <cstdint>
#include <vector>

#include "iceberg/snapshot_update.h"
#include "tables/kind.h"

namespace dipper::tables {

/// Writes rows to an Iceberg table, as one snapshot. The files are removed unless the commit has or may have happened.
/// The scope must outlive the writer. Calls throw Error.
class IcebergWriter {
 public:
  /// Starts from the statement's metadata of the table. Throws Unsupported for a table that Dipper cannot write.
  IcebergWriter(const ReadScope& scope, const catalog::Table& table);
  /// Starts from other metadata, whose current schema and spec the files then have.
  IcebergWriter(const ReadScope& scope, const catalog::Table& table, iceberg::MetadataPtr start);

  /// Takes the files to remove, the summary's own entries, and the caller's checks.
  [[nodiscard]] iceberg::SnapshotUpdate& snapshot() { return snapshot_; }

  /// Puts the tag and a hyphen before the names of the data files.
  void tag_files(std::string tag) { tag_ = std::move(tag); }

  /// Each row holds the schema's columns, in their Hive types. Returns the number of rows.
  std::uint64_t write(engine::Job rows) { return write(std::move(rows), start_); }
  /// Writes in the schema of other metadata, which the caller makes part of the commit.
  std::uint64_t write(engine::Job rows, const iceberg::MetadataPtr& metadata);
  std::uint64_t write(engine::Translation rows) { return write(scope_.executor.job(std::move(rows))); }
  /// Returns the new metadata. The statement's own metadata of the table stays as it was.
  iceberg::MetadataPtr commit();

 private:
  const ReadScope& scope_;
  std::string name_;
  iceberg::TableOperations& operations_;
  iceberg::MetadataPtr start_;
  iceberg::SnapshotUpdate snapshot_;
  std::string tag_;
};

/// Throws Unsupported for a type that Dipper lacks.
std::vector<Field> hive_columns(const iceberg::Schema& schema);
/// Writes rows that have one of `columns` for each field of the files' schema, and returns their number. `name` is the
/// table's, for messages. `with_workers` lets Spark's workers write, to a folder of their own.
std::uint64_t write_data_files(const ReadScope& scope, const std::string& name, const std::vector<Field>& columns,
                               iceberg::DataFiles& files, engine::Job rows, bool with_workers);

/// Which of an Iceberg table's columns an INSERT gives. The others take their PARTITION value or their default.
engine::ColumnMapping iceberg_column_mapping(const ReadScope& scope, const hiveql::Insert& insert,
                                             const catalog::Table& table);

}  // namespace dipper::tables

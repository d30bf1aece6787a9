#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/snapshot_update.h"
#include "tables/changes/editor.h"

namespace dipper::tables {

/// The hidden tables that APPLY CHANGES keeps beside an Iceberg table. They are Parquet files with the table's field
/// ids, in a folder that other engines pass over. A property of the table lists them, so they commit with its snapshot.
/// The scope must outlive the object. Calls throw Error.
class HiddenFiles {
 public:
  HiddenFiles(const ReadScope& scope, catalog::Table table, iceberg::MetadataPtr start);

  /// Takes the table's schema from this metadata.
  void use_schema_of(iceberg::MetadataPtr metadata) { metadata_ = std::move(metadata); }

  // As in TableEditor.
  [[nodiscard]] TableEditor::Rows rows(const TablePart& part) const {
    return rows_of(part, listed(before_, part.role));
  }
  [[nodiscard]] bool has_files(TablePart::Role role) const { return !listed(before_, role).empty(); }
  [[nodiscard]] std::optional<Type> sequence_type() const;
  /// The snapshot owns the new files.
  void replace(const TablePart& part, const std::vector<lake::DataFile>& files, engine::Translation rows,
               iceberg::SnapshotUpdate& snapshot);
  void clear();

  /// Makes the changes part of the snapshot's commit, which then conflicts with any other change to the hidden tables.
  void join(iceberg::SnapshotUpdate& snapshot);
  /// Call after the commit.
  void remove_replaced();

 private:
  struct File {
    std::string name;
    std::int64_t bytes = 0;
    std::int64_t records = 0;
  };
  using Listing = std::map<TablePart::Role, std::vector<File>>;

  static std::vector<File> listed(const Listing& listing, TablePart::Role role);
  [[nodiscard]] std::string folder() const;
  [[nodiscard]] iceberg::MetadataPtr metadata_for(const TablePart& part) const;
  [[nodiscard]] TableEditor::Rows rows_of(const TablePart& part, const std::vector<File>& files) const;
  void rewrite(const TablePart& part, const std::vector<lake::DataFile>& files, engine::Job rows,
               iceberg::SnapshotUpdate& snapshot);
  void read(const std::string& property);
  /// Empty if there are no files.
  [[nodiscard]] std::optional<std::string> property() const;

  const ReadScope& scope_;
  catalog::Table table_;
  iceberg::MetadataPtr metadata_;
  std::optional<std::string> first_property_;
  Listing before_;
  Listing after_;
  std::string sequence_type_;
  /// The locations of the files that the commit leaves out.
  std::vector<std::string> replaced_;
};

}  // namespace dipper::tables

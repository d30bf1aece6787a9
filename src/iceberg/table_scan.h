#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/name_mapping.h"
#include "iceberg/planner.h"

namespace dipper::iceberg {

/// One snapshot of a table, as the index of a `lake::Table`. Nothing is read until files are asked for, and a file has
/// the same id in every answer. Calls throw Error. Thread-safe.
class TableScan final : public lake::FileIndex {
 public:
  /// The storage and the cancellation must outlive the scan.
  struct Source {
    MetadataPtr table;
    /// Null for a table without rows.
    SnapshotPtr snapshot;
    /// The schema in which rows are read.
    std::int32_t schema_id = 0;
    storage::Storage* storage = nullptr;
    const Cancellation* cancellation = nullptr;
    /// Called with each path that the metadata names, before the file is read. May be null, and may throw Denied.
    std::function<void(const std::string& path)> check_path;
    /// Without pruning, every predicate gives all the files.
    bool prunes = true;
  };

  explicit TableScan(Source source);
  /// Null unless the table is an Iceberg table.
  static const TableScan* of(const lake::Table& table) { return dynamic_cast<const TableScan*>(table.index()); }
  /// The file must come from a TableScan.
  static const FileTask& task_of(const lake::DataFile& file) { return dynamic_cast<const FileTask&>(*file.entry); }

  [[nodiscard]] const TableMetadata& table() const { return *source_.table; }
  [[nodiscard]] const SnapshotPtr& snapshot() const { return source_.snapshot; }
  [[nodiscard]] storage::Storage& storage() const { return *source_.storage; }
  [[nodiscard]] const Cancellation& cancellation() const { return *source_.cancellation; }
  [[nodiscard]] const Schema& schema() const { return table().schema(source_.schema_id); }
  /// Null if the table has none.
  [[nodiscard]] const NameMapping* name_mapping() const { return mapping_ ? &*mapping_ : nullptr; }
  [[nodiscard]] bool prunes() const { return source_.prunes; }

  /// The files in which a row may pass. Throws Unsupported if one of them, or of their deletes, cannot be read.
  [[nodiscard]] std::vector<lake::DataFile> files(const Predicate& predicate) const;
  /// Holds for every row that the calls of `files` so far have asked for, and for none if there was no call. A
  /// concurrent commit changes what was read only if it adds or deletes such a row.
  [[nodiscard]] Predicate asked_for() const;
  /// Reads the snapshot's manifest list.
  [[nodiscard]] std::vector<Manifest> manifests() const;
  /// Opens a data file or a delete file of one of the tasks.
  [[nodiscard]] std::unique_ptr<storage::Reader> open(const ContentFile& file) const;

  [[nodiscard]] std::vector<lake::DataFile> files() const override { return files(Predicate()); }
  [[nodiscard]] std::vector<lake::DataFile> files_with(std::span<const std::int64_t> ids) const override;
  [[nodiscard]] std::shared_ptr<const FileIndex> only(const std::vector<lake::DataFile>& files) const override;
  [[nodiscard]] std::unique_ptr<storage::Reader> open(const lake::DataFile& file) const override;
  [[nodiscard]] Properties carried_settings(const std::vector<lake::DataFile>& files) const override;

  /// A scan of just these files, which need not come from `source.snapshot`.
  static std::shared_ptr<const TableScan> of_files(Source source, std::vector<lake::DataFile> files);
  /// The task as a file of a scan.
  static lake::DataFile data_file(TaskPtr task, std::int64_t id);

 private:
  struct Plan {
    Predicate predicate;
    /// The fields whose metrics the tasks have, or empty for all.
    std::optional<std::set<std::int32_t>> metrics;
    std::vector<lake::DataFile> files;
  };

  [[nodiscard]] Plan plan(const Predicate& predicate, const Pruner& pruner) const;
  void admit(const ContentFile& file) const;
  void check(const std::string& location) const;

  Source source_;
  std::optional<NameMapping> mapping_;

  mutable std::mutex mutex_;
  mutable std::optional<std::vector<Manifest>> manifests_;
  mutable std::vector<Plan> plans_;
  /// The files named so far, by their ids, and the ids by the locations of the manifest and the file.
  mutable std::map<std::int64_t, lake::DataFile> named_;
  mutable std::map<std::pair<std::string_view, std::string_view>, std::int64_t> ids_;
};

}  // namespace dipper::iceberg

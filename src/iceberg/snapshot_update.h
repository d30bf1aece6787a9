#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/manifest.h"
#include "iceberg/table_operations.h"

namespace dipper::iceberg {

class ManifestEditor;
class SnapshotSummary;

/// One new snapshot of the main branch, made from files that come and go. A commit that loses a race is checked against
/// the winner, and then tried again or refused with Conflict. The destructor removes the new files, unless the commit
/// has or may have happened. The table must outlive the update. Calls throw Error. Not thread-safe.
class SnapshotUpdate {
 public:
  using FileTest = std::function<bool(const ContentFile&)>;

  /// `start` is the metadata that the writer has read the table by. `name` is the table's, for messages.
  SnapshotUpdate(TableOperations& table, MetadataPtr start, std::string name);
  SnapshotUpdate(const SnapshotUpdate&) = delete;
  SnapshotUpdate& operator=(const SnapshotUpdate&) = delete;
  ~SnapshotUpdate();

  /// Adds a finished data file, which the update then owns.
  void add(ContentFile file);
  [[nodiscard]] std::span<const ManifestEntry> added() const { return added_; }
  /// Removes a file of `start`, for which the location, the content, the spec and the partition are enough. It is a
  /// conflict if a data file has gone meanwhile, or has had rows deleted.
  void remove(ContentFile file);
  /// Removes the data and delete files that pass the test, whenever they were added. The test sees no metrics.
  void remove_where(FileTest test) { removes_ = std::move(test); }
  /// Declares that the added files hold just the rows of the removed files, which makes the operation `replace`. They
  /// take the sequence number of `start`, so that later equality deletes apply to them and are no conflict.
  void keep_rows() { keeps_rows_ = true; }
  /// Makes the update own another new file, which no manifest names.
  void own(std::string location) { owned_.push_back(std::move(location)); }

  /// Adds an entry to the summary. The update then makes a snapshot even if no file comes or goes.
  void set_summary(const std::string& key, std::string value) { summary_[key] = std::move(value); }
  /// Runs at the start of each attempt. It may check the update's base and throw, and may change more of the table.
  void on_attempt(std::function<void(TableUpdate&)> step) { steps_.push_back(std::move(step)); }
  /// Makes it a conflict if a data file that passes the test has been added since `start`.
  void require_no_new(FileTest test) { matters_ = std::move(test); }
  /// Makes it a conflict if any snapshot since `start` has changed the table's rows.
  void require_same_rows() { requires_same_rows_ = true; }

  /// Returns the table's new metadata. Call once. Makes no snapshot if there is nothing to record.
  MetadataPtr commit(const Cancellation& cancellation);
  /// The Conflict for what another writer has done, such as `changed its rows`.
  [[nodiscard]] Error conflict(std::string_view deed, std::string_view advice = {}) const;

 private:
  void attempt(TableUpdate& update, const Cancellation& cancellation);
  void check_definition(const TableMetadata& table) const;
  void check_rows(const TableMetadata& base, const std::vector<Manifest>& manifests) const;
  void remove_files(const TableMetadata& table, ManifestEditor& editor, SnapshotSummary& summary) const;
  void write_added(const TableMetadata& table);

  TableOperations& table_;
  MetadataPtr start_;
  std::string name_;
  std::int64_t id_;

  std::vector<ManifestEntry> added_;
  std::vector<ContentFile> removed_;
  FileTest removes_;
  bool keeps_rows_ = false;
  bool requires_same_rows_ = false;
  Properties summary_;
  std::vector<std::function<void(TableUpdate&)>> steps_;
  FileTest matters_;

  /// These serve every attempt.
  std::vector<Manifest> added_manifests_;
  /// The locations of the new files: those of all attempts, and those of the latest attempt alone.
  std::vector<std::string> owned_;
  std::vector<std::string> attempted_;
  bool may_have_committed_ = false;
};

}  // namespace dipper::iceberg

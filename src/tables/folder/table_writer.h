#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "tables/kind.h"
#include "tables/transaction.h"

namespace dipper::tables {

/// Adds files to a table as part of a transaction, and registers the partitions that get files. The scope and the
/// transaction must outlive the writer. Calls throw Error.
class TableWriter {
 public:
  /// What becomes of a written partition that has a format of its own. The writer's own files have the table's format.
  enum class OwnFormats : std::uint8_t { Refused, Replaced, Kept };

  TableWriter(const ReadScope& scope, Transaction& transaction, catalog::Table table);

  [[nodiscard]] const catalog::Table& table() const { return table_; }
  /// The partitions that count as written.
  [[nodiscard]] std::vector<lake::Partition> partitions() const;

  /// Call before any partition is written.
  void treat_own_formats(OwnFormats treatment) { own_formats_ = treatment; }
  /// Counts a partition as written, even if it gets no rows, and returns its folder.
  std::string include(const std::string& partition);
  /// Each row holds the table's columns and partition keys. Returns the number of rows.
  std::uint64_t write(engine::Job rows);
  std::uint64_t write(engine::Translation rows) { return write(scope_.executor.job(std::move(rows))); }
  /// Removes a file. The table must be locked.
  void remove(const lake::DataFile& file);
  /// Removes the earlier files of the partitions that have been written. The table must be locked.
  void replace_written();

  /// Call last, inside the transaction's commit. A new table has no id before then.
  void record(std::int64_t table_id);

 private:
  void check_new_partition(const std::string& name, const std::string& folder);
  std::string new_name();
  engine::FileTarget::Staging open_staging();

  const ReadScope& scope_;
  Transaction& transaction_;
  lake::Commit& commit_;
  catalog::Table table_;
  std::shared_ptr<const lake::Layout> layout_;
  OwnFormats own_formats_ = OwnFormats::Refused;
  std::mutex mutex_;
  /// The folder of each written partition, by partition name.
  std::map<std::string, std::string> folders_;
  std::int64_t new_partitions_ = 0;
};

}  // namespace dipper::tables

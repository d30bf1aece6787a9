#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "lake/stream_log.h"
#include "lake/table.h"
#include "tables/kind.h"

namespace dipper::tables {

/// Finds a table's partitions and files for one statement, and gives a notice if their folders suggest a mistake. The
/// scope must outlive it. Calls throw Error. Thread-safe.
class TableListing {
 public:
  TableListing(const CatalogScope& scope, catalog::Table table, std::shared_ptr<const lake::Snapshot> snapshot);

  /// The partitions in any format. May include some that fail the filter.
  std::vector<catalog::Partition> registered(const catalog::PartitionFilter& filter);
  /// The two functions of a `lake::Table` in the table's own format.
  std::vector<lake::Partition> partitions(const catalog::PartitionFilter& filter);
  std::vector<lake::Listing> list(std::span<const lake::Partition> partitions);

 private:
  /// Listing a partition's folder shows any other format's log in it, but not one above it.
  void find_log_above();
  void drop_uncommitted(const std::string& folder, std::vector<lake::File>& files) const;
  void remark_on_no_partitions() const;
  void remark_on_keys(const lake::Listing& listing) const;
  /// For the location of the table, or of a partition, in which no file was found.
  void remark_on_vacant(const std::string& location) const;

  const CatalogScope& scope_;
  catalog::Table table_;
  std::string name_;
  std::shared_ptr<const lake::Snapshot> snapshot_;
  NoticeSink notice_;
  bool was_known_mixed_;

  std::mutex mutex_;
  bool has_looked_above_ = false;
  std::optional<lake::StreamLog> log_;
};

}  // namespace dipper::tables

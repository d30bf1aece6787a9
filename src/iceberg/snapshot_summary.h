#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "iceberg/manifest.h"

namespace dipper::iceberg {

/// Counts the files that a snapshot adds and removes, under the keys that Iceberg's own library uses.
class SnapshotSummary {
 public:
  /// Only data files are added.
  void add(const ContentFile& file);
  void remove(const ContentFile& file);

  [[nodiscard]] bool has_added() const { return counts_.contains("added-files-size"); }
  [[nodiscard]] bool has_removed() const { return counts_.contains("removed-files-size"); }
  /// `parent` is null for a table's first snapshot. A total that the parent lacks is not known, and is left out.
  [[nodiscard]] Properties entries(const Snapshot* parent) const;

 private:
  std::map<std::string, std::int64_t> counts_;
  std::set<std::pair<std::int32_t, PartitionValues>> partitions_;
};

}  // namespace dipper::iceberg

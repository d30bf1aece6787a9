#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/manifest.h"

namespace dipper::iceberg {

/// The files that a commit removes by name, as one attempt looks for them. The files must outlive the object.
class RemovedFiles {
 public:
  explicit RemovedFiles(const std::vector<ContentFile>& files);

  [[nodiscard]] bool contains(const ContentFile& file) const { return locations_.contains(file.location); }
  /// Whether the manifest may hold a file that has not been found yet, by its summary of partitions.
  [[nodiscard]] bool may_be_in(const TableMetadata& table, const Manifest& manifest) const;
  void note_found(const ContentFile& file);
  /// A data file that has not been found, or null.
  [[nodiscard]] const ContentFile* missing() const;
  /// Whether a delete file may delete rows of one of the data files, if it is new enough.
  [[nodiscard]] bool may_lose_rows_to(const TableMetadata& table, const ContentFile& deletes) const;

 private:
  const std::vector<ContentFile>& files_;
  std::set<std::string_view> locations_;
  /// A table can name one file more than once.
  std::multiset<std::string_view> sought_;
  std::map<std::int32_t, std::set<PartitionValues>> partitions_;
  bool has_deletes_ = false;
};

}  // namespace dipper::iceberg

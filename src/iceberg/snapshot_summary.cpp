#include "iceberg/snapshot_summary.h"

#include "common/strings/text.h"

namespace dipper::iceberg {

void SnapshotSummary::add(const ContentFile& file) {
  partitions_.emplace(file.spec_id, file.partition);
  counts_["added-data-files"] += 1;
  counts_["added-records"] += file.records;
  counts_["added-files-size"] += file.bytes;
}

void SnapshotSummary::remove(const ContentFile& file) {
  partitions_.emplace(file.spec_id, file.partition);
  counts_["removed-files-size"] += file.bytes;
  if (file.content == ContentFile::Content::Data) {
    counts_["deleted-data-files"] += 1;
    counts_["deleted-records"] += file.records;
    return;
  }
  const std::string kind = file.content == ContentFile::Content::PositionDeletes ? "position" : "equality";
  counts_["removed-delete-files"] += 1;
  counts_["removed-" + kind + "-delete-files"] += 1;
  counts_["removed-" + kind + "-deletes"] += file.records;
}

Properties SnapshotSummary::entries(const Snapshot* parent) const {
  Properties entries{{"changed-partition-count", std::to_string(partitions_.size())},
                     {"engine-name", "dipper"},
                     {"engine-version", DIPPER_VERSION}};
  for (const auto& [key, count] : counts_) entries[key] = std::to_string(count);
  const auto count_of = [&](const std::string& key) { return counts_.contains(key) ? counts_.at(key) : 0; };
  for (const std::string what :
       {"records", "data-files", "files-size", "delete-files", "position-deletes", "equality-deletes"}) {
    const std::optional<std::int64_t> before = parse_number<std::int64_t>(
        parent == nullptr ? "0" : find_property(parent->summary, "total-" + what).value_or(""));
    if (!before) continue;
    const Int128 total =
        Int128{*before} + count_of("added-" + what) - count_of("deleted-" + what) - count_of("removed-" + what);
    if (total >= 0 && total <= INT64_MAX) entries["total-" + what] = std::to_string(static_cast<std::int64_t>(total));
  }
  return entries;
}

}  // namespace dipper::iceberg

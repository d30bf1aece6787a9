#include "iceberg/removed_files.h"

#include <algorithm>

#include "iceberg/planner.h"
#include "iceberg/values.h"

namespace dipper::iceberg {
namespace {

bool summary_allows(const FieldSummary& summary, const FieldType& type, const Value& value) {
  if (value.is_null()) return summary.has_null || type.id == TypeId::Unknown;
  if (!summary.lower || !summary.upper || type.id == TypeId::Float || type.id == TypeId::Double) return true;
  const Value least = from_bound(type, *summary.lower);
  const Value greatest = from_bound(type, *summary.upper);
  // Java orders uuids as signed numbers.
  return least.is_null() || greatest.is_null() || type.id == TypeId::Uuid || (least <= value && value <= greatest);
}

}  // namespace

RemovedFiles::RemovedFiles(const std::vector<ContentFile>& files) : files_(files) {
  for (const ContentFile& file : files) {
    locations_.insert(file.location);
    partitions_[file.spec_id].insert(file.partition);
    if (file.content == ContentFile::Content::Data) sought_.insert(file.location);
    has_deletes_ = has_deletes_ || file.content != ContentFile::Content::Data;
  }
}

bool RemovedFiles::may_be_in(const TableMetadata& table, const Manifest& manifest) const {
  const auto partitions = partitions_.find(manifest.spec_id);
  if (partitions == partitions_.end() || (manifest.holds_deletes ? !has_deletes_ : sought_.empty())) return false;
  const std::vector<FieldType> types = table.partition_types(table.spec(manifest.spec_id));
  if (manifest.partitions.size() != types.size()) return true;
  return std::ranges::any_of(partitions->second, [&](const PartitionValues& values) {
    for (std::size_t index = 0; index < types.size(); ++index) {
      if (!summary_allows(manifest.partitions[index], types[index], values.at(index))) return false;
    }
    return true;
  });
}

void RemovedFiles::note_found(const ContentFile& file) {
  if (const auto found = sought_.find(file.location); found != sought_.end()) sought_.erase(found);
}

const ContentFile* RemovedFiles::missing() const {
  return sought_.empty() ? nullptr : &*std::ranges::find(files_, *sought_.begin(), &ContentFile::location);
}

bool RemovedFiles::may_lose_rows_to(const TableMetadata& table, const ContentFile& deletes) const {
  if (deletes.content == ContentFile::Content::PositionDeletes) {
    if (const std::string only = only_data_file(deletes); !only.empty()) return locations_.contains(only);
  }
  if (table.spec(deletes.spec_id).is_unpartitioned()) return !files_.empty();
  const auto partitions = partitions_.find(deletes.spec_id);
  return partitions != partitions_.end() && partitions->second.contains(deletes.partition);
}

}  // namespace dipper::iceberg

#include "iceberg/table_metadata.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ranges>
#include <unordered_map>

#include "iceberg/files.h"

namespace dipper::iceberg {
namespace {

template <typename Part>
const Part& part_with_id(const TableMetadata& table, const std::vector<Part>& parts, std::int32_t id,
                         std::string_view what) {
  const auto found = std::ranges::find(parts, id, &Part::id);
  if (found != parts.end()) return *found;
  throw damaged("metadata file", table.metadata_location, fmt::format("it has no {} {}", what, id));
}

}  // namespace

const Schema& TableMetadata::schema(std::int32_t id) const { return part_with_id(*this, schemas, id, "schema"); }

const PartitionSpec& TableMetadata::spec(std::int32_t id) const {
  return part_with_id(*this, specs, id, "partition spec");
}

const NestedField* TableMetadata::find_field(std::int32_t id) const {
  if (const NestedField* field = schema().find(id)) return field;
  for (const Schema& each : schemas | std::views::reverse) {
    if (const NestedField* field = each.find(id)) return field;
  }
  return nullptr;
}

std::vector<FieldType> TableMetadata::partition_types(const PartitionSpec& of) const {
  std::vector<FieldType> types;
  for (const PartitionField& field : of.fields) {
    const NestedField* source = find_field(field.source_id);
    types.push_back(field.transform.result_type(source != nullptr ? source->type : FieldType()));
  }
  return types;
}

SnapshotPtr TableMetadata::find_snapshot(std::int64_t id) const {
  const auto newest_first = snapshots | std::views::reverse;
  const auto found = std::ranges::find(newest_first, id, &Snapshot::id);
  return found != newest_first.end() ? *found : nullptr;
}

SnapshotPtr TableMetadata::current_snapshot() const {
  const auto main = refs.find(kMainBranch);
  return main != refs.end() ? find_snapshot(main->second.snapshot_id) : nullptr;
}

std::vector<SnapshotPtr> TableMetadata::ancestry(std::int64_t id) const {
  std::unordered_map<std::int64_t, const SnapshotPtr*> unvisited(snapshots.size());
  for (const SnapshotPtr& snapshot : snapshots) unvisited.emplace(snapshot->id, &snapshot);
  std::vector<SnapshotPtr> line;
  for (auto next = unvisited.extract(id); next; next = unvisited.extract(*line.back()->parent_id)) {
    if (!line.emplace_back(*next.mapped())->parent_id) break;
  }
  return line;
}

std::int64_t now_ms() { return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1); }

}  // namespace dipper::iceberg

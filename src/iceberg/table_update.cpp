#include "iceberg/table_update.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "iceberg/files.h"
#include "iceberg/json.h"
#include "iceberg/values.h"

namespace dipper::iceberg {
namespace {

constexpr const char* kUnsorted = R"({"order-id":0,"fields":[]})";
/// What the REST protocol takes for the id of the schema, spec or order that the same commit has added.
constexpr int kLastAdded = -1;

std::string action(const char* name, const char* key, const Json& value) {
  return dump({{"action", name}, {key, value}});
}

template <typename Part>
std::int32_t next_id_among(const std::vector<Part>& parts) {
  return parts.empty() ? 0 : std::ranges::max_element(parts, {}, &Part::id)->id + 1;
}

std::int32_t earlier_field_id(const std::vector<PartitionSpec>& specs, const PartitionField& field) {
  for (const PartitionSpec& spec : specs) {
    for (const PartitionField& other : spec.fields) {
      if (other.source_id == field.source_id && other.transform == field.transform) return other.field_id;
    }
  }
  return 0;
}

}  // namespace

TableUpdate::TableUpdate(MetadataPtr base) : base_(std::move(base)), result_(*base_) {
  if (result_.format_version > 2) require_version_2();
  result_.last_updated_ms = std::max(now_ms(), result_.last_updated_ms);
  if (result_.uuid.empty()) {
    result_.uuid = random_uuid();
  } else {
    requirements_.insert(dump({{"type", "assert-table-uuid"}, {"uuid", result_.uuid}}));
  }
}

TableUpdate::TableUpdate(const std::string& location, Schema schema, std::vector<PartitionField> spec,
                         const Properties& properties)
    : result_{.uuid = random_uuid(),
              .last_updated_ms = now_ms(),
              .other_members = {{"sort-orders", fmt::format("[{}]", kUnsorted)}, {"default-sort-order-id", "0"}}},
      requirements_{R"({"type":"assert-create"})"},
      updates_{action("assign-uuid", "uuid", result_.uuid), action("upgrade-format-version", "format-version", 2)} {
  set_schema(std::move(schema));
  set_spec(std::move(spec));
  updates_.push_back(action("add-sort-order", "sort-order", Json::parse(kUnsorted)));
  updates_.push_back(action("set-default-sort-order", "sort-order-id", kLastAdded));
  set_location(location);
  set_properties(properties);
}

std::string TableUpdate::rest_request() const {
  return fmt::format(R"({{"requirements":[{}],"updates":[{}]}})", fmt::join(requirements_, ","),
                     fmt::join(updates_, ","));
}

void TableUpdate::require_version_2() const {
  if (result_.format_version == 2) return;
  throw Error(
      ErrorCode::Unsupported,
      fmt::format("the Iceberg table at {} is of version {}, and Dipper writes only version 2",
                  printable_location(result_.location), result_.format_version),
      Hint{result_.format_version == 1 ? "upgrade it: ALTER TABLE ... SET TBLPROPERTIES ('format-version'='2')"
                                       : "write to it with another engine, or copy it with CREATE TABLE ... AS"});
}

void TableUpdate::require(const std::string& type, const std::string& key, std::int32_t TableMetadata::* member) {
  if (base_) requirements_.insert(dump({{"type", type}, {key, (*base_).*member}}));
}

void TableUpdate::require_ref(const std::string& name) {
  if (!base_) return;
  const auto ref = base_->refs.find(name);
  requirements_.insert(dump({{"type", "assert-ref-snapshot-id"},
                             {"ref", name},
                             {"snapshot-id", ref != base_->refs.end() ? Json(ref->second.snapshot_id) : Json()}}));
}

void TableUpdate::set_schema(Schema schema) {
  const auto same = std::ranges::find_if(result_.schemas, [&](const Schema& other) {
    return other.fields == schema.fields && other.identifier_field_ids == schema.identifier_field_ids;
  });
  const bool is_new = same == result_.schemas.end();
  schema.id = is_new ? next_id_among(result_.schemas) : same->id;
  if (!is_new && schema.id == result_.current_schema_id) return;
  require("assert-current-schema-id", "current-schema-id", &TableMetadata::current_schema_id);
  result_.current_schema_id = schema.id;
  if (is_new) {
    require("assert-last-assigned-field-id", "last-assigned-field-id", &TableMetadata::last_column_id);
    result_.last_column_id = std::max(result_.last_column_id, schema.highest_id());
    updates_.push_back(fmt::format(R"({{"action":"add-schema","schema":{},"last-column-id":{}}})", print_schema(schema),
                                   result_.last_column_id));
    result_.schemas.push_back(std::move(schema));
  }
  updates_.push_back(action("set-current-schema", "schema-id", is_new ? kLastAdded : result_.current_schema_id));
}

void TableUpdate::set_spec(std::vector<PartitionField> fields) {
  require_version_2();
  for (PartitionField& field : fields) {
    if (field.field_id == 0) field.field_id = earlier_field_id(result_.specs, field);
    if (field.field_id == 0) field.field_id = result_.last_partition_id + 1;
    result_.last_partition_id = std::max(result_.last_partition_id, field.field_id);
  }
  const auto same = std::ranges::find(result_.specs, fields, &PartitionSpec::fields);
  const bool is_new = same == result_.specs.end();
  if (!is_new && same->id == result_.default_spec_id) return;
  require("assert-default-spec-id", "default-spec-id", &TableMetadata::default_spec_id);
  result_.default_spec_id = is_new ? next_id_among(result_.specs) : same->id;
  if (is_new) {
    require("assert-last-assigned-partition-id", "last-assigned-partition-id", &TableMetadata::last_partition_id);
    result_.specs.push_back({result_.default_spec_id, std::move(fields)});
    updates_.push_back(action("add-spec", "spec", Json::parse(print_spec(result_.specs.back()))));
  }
  updates_.push_back(action("set-default-spec", "spec-id", is_new ? kLastAdded : result_.default_spec_id));
}

void TableUpdate::set_properties(const Properties& properties) {
  if (properties.empty()) return;
  for (const auto& [key, value] : properties) result_.properties[key] = value;
  updates_.push_back(action("set-properties", "updates", properties));
}

void TableUpdate::remove_properties(const std::vector<std::string>& keys) {
  if (keys.empty()) return;
  for (const std::string& key : keys) result_.properties.erase(key);
  updates_.push_back(action("remove-properties", "removals", keys));
}

void TableUpdate::set_location(const std::string& location) {
  result_.location = location;
  updates_.push_back(action("set-location", "location", location));
}

void TableUpdate::upgrade() {
  if (std::exchange(result_.format_version, 2) == 2) return;
  result_.other_members.emplace("sort-orders", fmt::format("[{}]", kUnsorted));
  result_.other_members.emplace("default-sort-order-id", "0");
  updates_.push_back(action("upgrade-format-version", "format-version", 2));
}

void TableUpdate::add_snapshot(Snapshot snapshot) {
  require_version_2();
  // Time travel needs the history in order, whatever the clocks of other writers said.
  snapshot.timestamp_ms = std::max(snapshot.timestamp_ms, base_ ? base_->last_updated_ms : 0);
  snapshot.json = print_snapshot(snapshot);
  updates_.push_back(fmt::format(R"({{"action":"add-snapshot","snapshot":{}}})", snapshot.json));
  result_.last_sequence_number = snapshot.sequence_number;
  const SnapshotPtr& added = result_.snapshots.emplace_back(std::make_shared<const Snapshot>(std::move(snapshot)));
  move_main(added->id, added->timestamp_ms);
}

void TableUpdate::set_current(std::int64_t snapshot_id) {
  const SnapshotPtr current = result_.current_snapshot();
  if (!current || current->id != snapshot_id) move_main(snapshot_id, result_.last_updated_ms);
}

void TableUpdate::move_main(std::int64_t snapshot_id, std::int64_t timestamp_ms) {
  require_ref(kMainBranch);
  SnapshotRef& main = result_.refs[kMainBranch];
  main.snapshot_id = snapshot_id;
  result_.history.push_back({timestamp_ms, snapshot_id});
  result_.last_updated_ms = std::max(result_.last_updated_ms, timestamp_ms);
  Json update{{"action", "set-snapshot-ref"}, {"ref-name", kMainBranch}};
  update.update(Json::parse(print_ref(main)));
  updates_.push_back(dump(update));
}

void TableUpdate::remove_snapshots(const std::set<std::int64_t>& ids) {
  if (ids.empty()) return;
  // A ref that has moved meanwhile may need one of them.
  for (const auto& [name, ref] : result_.refs) require_ref(name);
  std::erase_if(result_.snapshots, [&](const SnapshotPtr& snapshot) { return ids.contains(snapshot->id); });
  std::erase_if(result_.statistics, [&](const StatisticsFile& file) { return ids.contains(file.snapshot_id); });
  const auto last_removed = std::ranges::find_if(result_.history | std::views::reverse, [&](const HistoryEntry& entry) {
    return ids.contains(entry.snapshot_id);
  });
  result_.history.erase(result_.history.begin(), last_removed.base());
  updates_.push_back(action("remove-snapshots", "snapshot-ids", ids));
}

void TableUpdate::remove_ref(const std::string& name) {
  require_ref(name);
  result_.refs.erase(name);
  updates_.push_back(action("remove-snapshot-ref", "ref-name", name));
}

}  // namespace dipper::iceberg

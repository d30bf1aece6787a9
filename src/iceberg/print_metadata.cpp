#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "iceberg/json.h"
#include "iceberg/table_metadata.h"

namespace dipper::iceberg {
namespace {

template <typename T>
void put_if_set(Json& json, const char* key, const std::optional<T>& value) {
  if (value) json[key] = *value;
}

Json json_of(const FieldType& type) {
  if (!type.is_nested()) return type.name();
  Json json{{"type", type.name()}};
  if (type.id == TypeId::Struct) json["fields"] = Json::array();
  for (const NestedField& field : type.fields) {
    if (type.id != TypeId::Struct) {
      json[field.name + "-id"] = field.id;
      json[field.name] = json_of(field.type);
      if (field.name != "key") json[field.name + "-required"] = field.required;
      continue;
    }
    Json entry{{"id", field.id}, {"name", field.name}, {"required", field.required}, {"type", json_of(field.type)}};
    if (!field.doc.empty()) entry["doc"] = field.doc;
    if (!field.initial_default.empty()) entry["initial-default"] = Json::parse(field.initial_default);
    if (!field.write_default.empty()) entry["write-default"] = Json::parse(field.write_default);
    json["fields"].push_back(std::move(entry));
  }
  return json;
}

/// Appends a member whose value is a list. `append` prints one item.
void append_list(std::string& out, std::string_view key, auto&& items, auto append) {
  out += fmt::format(R"(,"{}":[)", key);
  for (const auto& item : items) {
    if (out.back() != '[') out += ',';
    append(item);
  }
  out += ']';
}

}  // namespace

std::string print_schema(const Schema& schema) {
  Json json = json_of({.id = TypeId::Struct, .fields = schema.fields});
  json["schema-id"] = schema.id;
  if (!schema.identifier_field_ids.empty()) json["identifier-field-ids"] = schema.identifier_field_ids;
  return dump(json);
}

std::string print_partition_fields(const PartitionSpec& spec) {
  Json fields = Json::array();
  for (const PartitionField& field : spec.fields) {
    fields.push_back({{"name", field.name},
                      {"transform", field.transform.name()},
                      {"source-id", field.source_id},
                      {"field-id", field.field_id}});
  }
  return dump(fields);
}

std::string print_spec(const PartitionSpec& spec) {
  return fmt::format(R"({{"spec-id":{},"fields":{}}})", spec.id, print_partition_fields(spec));
}

std::string print_snapshot(const Snapshot& snapshot) {
  Json json{{"sequence-number", snapshot.sequence_number}, {"snapshot-id", snapshot.id}};
  put_if_set(json, "parent-snapshot-id", snapshot.parent_id);
  json["timestamp-ms"] = snapshot.timestamp_ms;
  json["summary"] = snapshot.summary;
  json["manifest-list"] = snapshot.manifest_list;
  put_if_set(json, "schema-id", snapshot.schema_id);
  return dump(json);
}

std::string print_ref(const SnapshotRef& ref) {
  Json json{{"snapshot-id", ref.snapshot_id}, {"type", ref.is_branch ? "branch" : "tag"}};
  put_if_set(json, "min-snapshots-to-keep", ref.min_snapshots_to_keep);
  put_if_set(json, "max-snapshot-age-ms", ref.max_snapshot_age_ms);
  put_if_set(json, "max-ref-age-ms", ref.max_ref_age_ms);
  return dump(json);
}

/// The lists that grow with a table's history are joined as text, which costs little more than copying them.
std::string print_metadata(const TableMetadata& metadata) {
  const SnapshotPtr current = metadata.current_snapshot();
  Json head{{"format-version", metadata.format_version},
            {"table-uuid", metadata.uuid},
            {"location", metadata.location},
            {"last-sequence-number", metadata.last_sequence_number},
            {"last-updated-ms", metadata.last_updated_ms},
            {"last-column-id", metadata.last_column_id},
            {"current-schema-id", metadata.current_schema_id},
            {"default-spec-id", metadata.default_spec_id},
            {"last-partition-id", metadata.last_partition_id},
            {"properties", metadata.properties},
            {"current-snapshot-id", current ? current->id : -1},
            {"refs", Json::object()}};
  if (metadata.format_version == 1) {
    head.erase("last-sequence-number");
    head["schema"] = Json::parse(print_schema(metadata.schema()));
    head["partition-spec"] = Json::parse(print_partition_fields(metadata.spec()));
  }
  for (const auto& [name, ref] : metadata.refs) head["refs"][name] = Json::parse(print_ref(ref));
  for (const auto& [key, json] : metadata.other_members) head[key] = Json::parse(json);

  std::string out = dump(head);
  out.pop_back();
  append_list(out, "schemas", metadata.schemas, [&](const Schema& schema) { out += print_schema(schema); });
  append_list(out, "partition-specs", metadata.specs, [&](const PartitionSpec& spec) { out += print_spec(spec); });
  append_list(out, "snapshots", metadata.snapshots, [&](const SnapshotPtr& snapshot) { out += snapshot->json; });
  for (const bool is_of_partitions : {false, true}) {
    const auto is_listed = [&](const StatisticsFile& file) { return file.is_of_partitions == is_of_partitions; };
    append_list(out, is_of_partitions ? "partition-statistics" : "statistics",
                metadata.statistics | std::views::filter(is_listed),
                [&](const StatisticsFile& file) { out += file.json; });
  }
  append_list(out, "snapshot-log", metadata.history, [&](const HistoryEntry& entry) {
    out += fmt::format(R"({{"timestamp-ms":{},"snapshot-id":{}}})", entry.timestamp_ms, entry.snapshot_id);
  });
  append_list(out, "metadata-log", metadata.earlier, [&](const EarlierMetadata& entry) {
    out += fmt::format(R"({{"timestamp-ms":{},"metadata-file":{}}})", entry.timestamp_ms, dump(entry.location));
  });
  out += '}';
  return out;
}

}  // namespace dipper::iceberg

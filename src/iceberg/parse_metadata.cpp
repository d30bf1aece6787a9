// Reads a metadata file of version 1, 2 or 3.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/strings/text.h"
#include "formats/codec.h"
#include "iceberg/files.h"
#include "iceberg/table_metadata.h"

namespace dipper::iceberg {
namespace {

using simdjson::dom::element;

constexpr int kNewestVersion = 3;
/// A struct in a struct is three levels of JSON.
constexpr std::size_t kMaxJsonDepth = 400;

constexpr auto kOwnMembers = std::to_array<std::string_view>({"format-version",
                                                              "table-uuid",
                                                              "location",
                                                              "last-sequence-number",
                                                              "last-updated-ms",
                                                              "last-column-id",
                                                              "schema",
                                                              "schemas",
                                                              "current-schema-id",
                                                              "partition-spec",
                                                              "partition-specs",
                                                              "default-spec-id",
                                                              "last-partition-id",
                                                              "properties",
                                                              "current-snapshot-id",
                                                              "snapshots",
                                                              "refs",
                                                              "snapshot-log",
                                                              "metadata-log",
                                                              "statistics",
                                                              "partition-statistics"});

/// A member that is null counts as absent.
template <typename T = element>
std::optional<T> member(element object, std::string_view key) {
  element value;
  if (object[key].get(value) != simdjson::SUCCESS || value.is_null()) return std::nullopt;
  if constexpr (std::is_same_v<T, element>) {
    return value;
  } else {
    T typed;
    if (value.get(typed) != simdjson::SUCCESS) throw formats::Malformed(fmt::format("'{}' has the wrong type", key));
    return typed;
  }
}

template <typename T = element>
T required(element object, std::string_view key) {
  const std::optional<T> value = member<T>(object, key);
  if (!value) throw formats::Malformed(fmt::format("'{}' is missing", key));
  return *value;
}

std::optional<std::int64_t> number_in(element object, std::string_view key) {
  return member<std::int64_t>(object, key);
}
std::int64_t required_number(element object, std::string_view key) { return required<std::int64_t>(object, key); }
std::string required_text(element object, std::string_view key) {
  return std::string(required<std::string_view>(object, key));
}
std::string text_in(element object, std::string_view key) {
  return std::string(member<std::string_view>(object, key).value_or(""));
}
std::string json_in(element object, std::string_view key) {
  const std::optional<element> value = member(object, key);
  return value ? simdjson::minify(*value) : "";
}

std::vector<element> items_in(element object, std::string_view key) {
  std::vector<element> items;
  if (const auto array = member<simdjson::dom::array>(object, key)) {
    for (const element item : *array) items.push_back(item);
  }
  return items;
}

Properties properties_in(element object, std::string_view key) {
  Properties properties;
  const auto members = member<simdjson::dom::object>(object, key);
  if (!members) return properties;
  for (const auto [name, value] : *members) {
    properties.emplace(name, value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value));
  }
  return properties;
}

FieldType parse_type(element json);

/// A list's element, or a map's key or value.
NestedField parse_part(element type, const std::string& name) {
  return {static_cast<std::int32_t>(required_number(type, name + "-id")), name, parse_type(required(type, name)),
          name == "key" || member<bool>(type, name + "-required").value_or(false)};
}

FieldType parse_type(element json) {
  if (json.is_string()) return FieldType::named(std::string(json.get_string().value()));
  const std::string name = member(json, "fields") ? "struct" : required_text(json, "type");
  if (name == "list") return {.id = TypeId::List, .fields = {parse_part(json, "element")}};
  if (name == "map") return {.id = TypeId::Map, .fields = {parse_part(json, "key"), parse_part(json, "value")}};
  if (name != "struct") throw formats::Malformed(fmt::format("{} is no nested type", excerpt(name)));
  FieldType type{TypeId::Struct};
  for (const element field : required<simdjson::dom::array>(json, "fields")) {
    type.fields.push_back({static_cast<std::int32_t>(required_number(field, "id")), required_text(field, "name"),
                           parse_type(required(field, "type")), member<bool>(field, "required").value_or(false),
                           text_in(field, "doc"), json_in(field, "initial-default"), json_in(field, "write-default")});
  }
  return type;
}

void check_ids(const std::vector<NestedField>& fields, std::set<std::int32_t>& seen) {
  for (const NestedField& field : fields) {
    if (!seen.insert(field.id).second) throw formats::Malformed(fmt::format("two fields have the id {}", field.id));
    check_ids(field.type.fields, seen);
  }
}

Schema parse_schema(element json) {
  required(json, "fields");
  Schema schema{static_cast<std::int32_t>(number_in(json, "schema-id").value_or(0)), parse_type(json).fields};
  for (const element id : items_in(json, "identifier-field-ids")) {
    schema.identifier_field_ids.push_back(id.get_int64().value());
  }
  std::set<std::int32_t> seen;
  check_ids(schema.fields, seen);
  return schema;
}

PartitionSpec parse_spec(std::int32_t id, const std::vector<element>& fields) {
  PartitionSpec spec{id};
  for (const element json : fields) {
    const std::vector<element> sources = items_in(json, "source-ids");
    const std::string transform = required_text(json, "transform");
    PartitionField field{.name = required_text(json, "name"), .transform = Transform::named(transform)};
    field.field_id = number_in(json, "field-id").value_or(kNoPartitionField + 1 + std::ssize(spec.fields));
    if (sources.size() > 1) {
      field.transform = {Transform::Kind::Unknown, 0, transform};
    } else {
      field.source_id = sources.empty() ? required_number(json, "source-id") : sources[0].get_int64().value();
    }
    spec.fields.push_back(std::move(field));
  }
  return spec;
}

SnapshotPtr parse_snapshot(element json) {
  Snapshot snapshot{.id = required_number(json, "snapshot-id"),
                    .parent_id = number_in(json, "parent-snapshot-id"),
                    .sequence_number = number_in(json, "sequence-number").value_or(0),
                    .timestamp_ms = required_number(json, "timestamp-ms"),
                    .summary = properties_in(json, "summary"),
                    .schema_id = number_in(json, "schema-id"),
                    .json = simdjson::minify(json)};
  if (member(json, "manifest-list") || !member(json, "manifests")) {
    snapshot.manifest_list = required_text(json, "manifest-list");
  } else {
    for (const element manifest : items_in(json, "manifests")) {
      snapshot.manifests.emplace_back(manifest.get_string().value());
    }
  }
  return std::make_shared<const Snapshot>(std::move(snapshot));
}

void parse_layouts(element json, TableMetadata& table) {
  for (const element schema : items_in(json, "schemas")) table.schemas.push_back(parse_schema(schema));
  if (table.schemas.empty()) {
    table.current_schema_id = table.schemas.emplace_back(parse_schema(required(json, "schema"))).id;
  } else {
    table.current_schema_id = required_number(json, "current-schema-id");
  }
  table.last_column_id = required_number(json, "last-column-id");

  for (const element spec : items_in(json, "partition-specs")) {
    required(spec, "fields");
    table.specs.push_back(parse_spec(required_number(spec, "spec-id"), items_in(spec, "fields")));
  }
  if (table.specs.empty()) {
    required(json, "partition-spec");
    table.specs.push_back(parse_spec(0, items_in(json, "partition-spec")));
  } else {
    table.default_spec_id = required_number(json, "default-spec-id");
  }
  table.last_partition_id = number_in(json, "last-partition-id").value_or(kNoPartitionField);
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) {
      table.last_partition_id = std::max(table.last_partition_id, field.field_id);
    }
  }
  std::ignore = table.schema();
  std::ignore = table.spec();
}

void parse_snapshots(element json, TableMetadata& table) {
  for (const element snapshot : items_in(json, "snapshots")) table.snapshots.push_back(parse_snapshot(snapshot));
  std::ranges::stable_sort(table.snapshots, {}, [](const SnapshotPtr& each) {
    return std::pair(each->sequence_number, each->timestamp_ms);
  });
  if (const auto refs = member<simdjson::dom::object>(json, "refs")) {
    for (const auto [name, ref] : *refs) {
      table.refs[std::string(name)] = {required_number(ref, "snapshot-id"),
                                       lower(required_text(ref, "type")) == "branch",
                                       number_in(ref, "min-snapshots-to-keep"), number_in(ref, "max-snapshot-age-ms"),
                                       number_in(ref, "max-ref-age-ms")};
    }
  }
  const std::int64_t current = number_in(json, "current-snapshot-id").value_or(-1);
  if (current != -1 && table.refs.try_emplace(kMainBranch, current).first->second.snapshot_id != current) {
    throw formats::Malformed("the branch 'main' is not at the current snapshot");
  }
  for (const auto& [name, ref] : table.refs) {
    if (table.find_snapshot(ref.snapshot_id)) continue;
    throw formats::Malformed(fmt::format("it lacks the snapshot {} of {}", ref.snapshot_id, excerpt(name)));
  }
}

void parse_logs(element json, TableMetadata& table) {
  for (const element entry : items_in(json, "snapshot-log")) {
    table.history.push_back({required_number(entry, "timestamp-ms"), required_number(entry, "snapshot-id")});
  }
  for (const element entry : items_in(json, "metadata-log")) {
    table.earlier.push_back({required_number(entry, "timestamp-ms"), required_text(entry, "metadata-file")});
  }
  for (const bool is_of_partitions : {false, true}) {
    for (const element file : items_in(json, is_of_partitions ? "partition-statistics" : "statistics")) {
      table.statistics.push_back({required_number(file, "snapshot-id"), required_text(file, "statistics-path"),
                                  is_of_partitions, simdjson::minify(file)});
    }
  }
}

TableMetadata parse_table(element json, const std::string& metadata_location) {
  const std::int64_t version = required_number(json, "format-version");
  if (version < 1 || version > kNewestVersion || member(json, "view-uuid")) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("{} describes an Iceberg {} of version {}", printable_location(metadata_location),
                            member(json, "view-uuid") ? "view" : "table", version),
                Hint{fmt::format("Dipper reads tables of versions 1 to {}", kNewestVersion)});
  }
  TableMetadata table{.metadata_location = metadata_location,
                      .format_version = static_cast<int>(version),
                      .uuid = text_in(json, "table-uuid"),
                      .location = required_text(json, "location"),
                      .last_sequence_number = number_in(json, "last-sequence-number").value_or(0),
                      .last_updated_ms = required_number(json, "last-updated-ms"),
                      .properties = properties_in(json, "properties")};
  parse_layouts(json, table);
  parse_snapshots(json, table);
  parse_logs(json, table);
  for (const auto [key, value] : simdjson::dom::object(json)) {
    if (std::ranges::count(kOwnMembers, key) == 0) table.other_members.emplace(key, simdjson::minify(value));
  }
  return table;
}

}  // namespace

TableMetadata parse_metadata(std::string_view json, const std::string& metadata_location) {
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  simdjson::dom::parser parser;
  if (parser.allocate(json.size(), kMaxJsonDepth) != simdjson::SUCCESS) throw std::bad_alloc();
  try {
    return parse_table(parser.parse(json.data(), json.size()).value(), metadata_location);
  } catch (const simdjson::simdjson_error& error) {
    throw damaged("metadata file", metadata_location,
                  error.error() == simdjson::DEPTH_ERROR ? "it is nested too deeply"
                                                         : "it is cut off, or is not the JSON of a table");
  } catch (const formats::Malformed& error) {
    throw damaged("metadata file", metadata_location, error.what());
  }
}

}  // namespace dipper::iceberg

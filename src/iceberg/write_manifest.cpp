#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "common/random_id.h"
#include "formats/avro/container_file.h"
#include "formats/avro/wire.h"
#include "iceberg/files.h"
#include "iceberg/manifest.h"
#include "iceberg/manifest_schemas.h"
#include "iceberg/values.h"

// Each `append` function follows the order of its schema in manifest_schemas.cpp.
namespace dipper::iceberg {
namespace {

using formats::avro::append_long;
using formats::avro::append_sized;

/// Chooses the branch of a union with null.
bool append_presence(std::string& out, bool is_present) {
  append_long(out, is_present ? 1 : 0);
  return is_present;
}

void append_datum(std::string& out, std::int64_t number) { append_long(out, number); }
void append_datum(std::string& out, const std::string& bytes) { append_sized(out, bytes); }

template <typename T>
void append_optional(std::string& out, const std::optional<T>& value) {
  if (append_presence(out, value.has_value())) append_datum(out, *value);
}

/// An empty list is null.
void append_items(std::string& out, auto&& items, auto append) {
  const std::int64_t count = std::ranges::distance(items);
  if (!append_presence(out, count > 0)) return;
  append_long(out, count);
  for (const auto& item : items) append(item);
  append_long(out, 0);
}

template <typename T>
void append_metric(std::string& out, const ContentFile& file, std::optional<T> FieldMetrics::* metric) {
  const auto has_it = [&](const FieldMetrics& field) { return (field.*metric).has_value(); };
  append_items(out, file.metrics | std::views::filter(has_it), [&](const FieldMetrics& field) {
    append_long(out, field.field_id);
    append_datum(out, *(field.*metric));
  });
}

void append_partition_value(std::string& out, const FieldType& type, const Value& value) {
  if (!append_presence(out, !value.is_null())) return;
  switch (type.id) {
    case TypeId::Decimal:
      out += big_endian(value.unscaled(), decimal_bytes(type.precision));
      break;
    case TypeId::Boolean:
    case TypeId::Float:
    case TypeId::Double:
    case TypeId::Uuid:
    case TypeId::Fixed:
      out += to_bound(type, value);
      break;
    case TypeId::String:
    case TypeId::Binary:
      return append_sized(out, value.text());
    default:
      append_long(out, value.integer());
  }
}

void append_entry(std::string& out, const ManifestEntry& entry, const std::vector<FieldType>& types) {
  append_long(out, static_cast<int>(entry.status));
  append_optional(out, entry.snapshot_id);
  append_optional(out, entry.sequence_number);
  append_optional(out, entry.file_sequence_number);
  const ContentFile& file = entry.file;
  append_long(out, static_cast<int>(file.content));
  append_sized(out, file.location);
  append_sized(out, file.format);
  for (std::size_t index = 0; index < types.size(); ++index) {
    append_partition_value(out, types[index], file.partition.at(index));
  }
  append_long(out, file.records);
  append_long(out, file.bytes);
  for (const auto count : {&FieldMetrics::bytes, &FieldMetrics::values, &FieldMetrics::nulls, &FieldMetrics::nans}) {
    append_metric(out, file, count);
  }
  append_metric(out, file, &FieldMetrics::lower);
  append_metric(out, file, &FieldMetrics::upper);
  append_optional(out, file.key_metadata);
  append_items(out, file.split_offsets, [&](std::int64_t offset) { append_long(out, offset); });
  append_items(out, file.equality_ids, [&](std::int32_t id) { append_long(out, id); });
  append_optional(out, file.sort_order_id);
  if (append_presence(out, !file.referenced_data_file.empty())) append_sized(out, file.referenced_data_file);
}

void append_manifest(std::string& out, const Manifest& manifest, const Snapshot& snapshot) {
  append_sized(out, manifest.location);
  append_long(out, manifest.bytes);
  append_long(out, manifest.spec_id);
  append_long(out, manifest.holds_deletes ? 1 : 0);
  append_long(out, manifest.sequence_number.value_or(snapshot.sequence_number));
  append_long(out, manifest.min_sequence_number.value_or(snapshot.sequence_number));
  append_long(out, manifest.snapshot_id.value_or(snapshot.id));
  for (const auto count : {&Manifest::Count::files, &Manifest::Count::rows}) {
    for (const Manifest::Count& of : {manifest.added, manifest.existing, manifest.deleted}) {
      append_long(out, (of.*count).value());
    }
  }
  append_items(out, manifest.partitions, [&](const FieldSummary& field) {
    out += static_cast<char>(field.has_null);
    if (append_presence(out, field.has_nan.has_value())) out += static_cast<char>(*field.has_nan);
    append_optional(out, field.lower);
    append_optional(out, field.upper);
  });
  append_optional(out, manifest.key_metadata);
}

/// Returns the file's size.
template <typename Item>
std::int64_t write_avro(storage::Storage& storage, const std::string& location, Properties metadata,
                        std::span<const Item> items, auto append) {
  constexpr std::size_t kBlockBytes = std::size_t{1} << 20;
  const std::string sync = random_id(formats::avro::kSyncBytes);
  const std::string codec = metadata["avro.codec"] = "deflate";
  metadata["format-version"] = "2";
  std::string file = formats::avro::container_header(metadata, sync);
  for (std::size_t next = 0; next < items.size();) {
    const std::size_t first = next;
    std::string block;
    while (next < items.size() && block.size() < kBlockBytes) append(block, items[next++]);
    formats::avro::append_block(file, codec, next - first, block, sync);
  }
  write_file(storage, location, file);
  return std::ssize(file);
}

FieldSummary summarise(std::span<const ManifestEntry> entries, std::size_t index, const FieldType& type) {
  const bool is_real = type.id == TypeId::Float || type.id == TypeId::Double;
  FieldSummary summary{.has_nan = false};
  Value least;
  Value greatest;
  for (const ManifestEntry& entry : entries) {
    const Value& value = entry.file.partition.at(index);
    if (value.is_null()) {
      summary.has_null = true;
    } else if (is_real && std::isnan(value.real())) {
      summary.has_nan = true;
    } else {
      if (least.is_null() || value < least) least = value;
      if (value > greatest) greatest = value;
    }
  }
  if (least.is_null()) return summary;
  // Iceberg orders -0.0 before 0.0.
  summary.lower = to_bound(type, is_real && least.real() == 0 ? Value::of_real(-0.0) : least);
  summary.upper = to_bound(type, is_real && greatest.real() == 0 ? Value::of_real(0.0) : greatest);
  return summary;
}

/// Other readers look the spec's columns up in the manifest's schema.
const Schema& schema_for(const TableMetadata& table, const PartitionSpec& spec) {
  const auto has_sources = [&](const Schema& schema) {
    return std::ranges::all_of(spec.fields,
                               [&](const PartitionField& field) { return schema.find(field.source_id) != nullptr; });
  };
  const auto newest_first = table.schemas | std::views::reverse;
  const auto earlier = std::ranges::find_if(newest_first, has_sources);
  return has_sources(table.schema()) || earlier == newest_first.end() ? table.schema() : *earlier;
}

}  // namespace

Manifest write_manifest(storage::Storage& storage, const TableMetadata& table, const std::string& location,
                        std::span<const ManifestEntry> entries) {
  const PartitionSpec& spec = table.spec(entries.front().file.spec_id);
  const std::vector<FieldType> types = table.partition_types(spec);
  const Schema& schema = schema_for(table, spec);
  Manifest manifest{.location = location,
                    .spec_id = spec.id,
                    .holds_deletes = entries.front().file.content != ContentFile::Content::Data};
  manifest.bytes =
      write_avro(storage, location,
                 {{"avro.schema", manifest_schema(spec, types)},
                  {"schema", print_schema(schema)},
                  {"schema-id", std::to_string(schema.id)},
                  {"partition-spec", print_partition_fields(spec)},
                  {"partition-spec-id", std::to_string(spec.id)},
                  {"content", manifest.holds_deletes ? "deletes" : "data"}},
                 entries, [&](std::string& out, const ManifestEntry& entry) { append_entry(out, entry, types); });
  manifest.added = manifest.existing = manifest.deleted = {0, 0};
  for (const ManifestEntry& entry : entries) {
    manifest.count(entry);
    if (entry.status == ManifestEntry::Status::Deleted || !entry.sequence_number) continue;
    manifest.min_sequence_number = std::min(*entry.sequence_number, manifest.min_sequence_number.value_or(INT64_MAX));
  }
  for (const FieldType& type : types) {
    manifest.partitions.push_back(summarise(entries, manifest.partitions.size(), type));
  }
  return manifest;
}

void write_manifest_list(storage::Storage& storage, const Snapshot& snapshot, std::span<const Manifest> manifests) {
  write_avro(storage, snapshot.manifest_list,
             {{"avro.schema", manifest_list_schema()},
              {"snapshot-id", std::to_string(snapshot.id)},
              {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
              {"sequence-number", std::to_string(snapshot.sequence_number)}},
             manifests, [&](std::string& out, const Manifest& manifest) { append_manifest(out, manifest, snapshot); });
}

}  // namespace dipper::iceberg

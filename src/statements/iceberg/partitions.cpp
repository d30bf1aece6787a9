// The partitions of an Iceberg table, for SHOW PARTITIONS.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/printer.h"
#include "iceberg/manifest.h"
#include "iceberg/values.h"
#include "lake/partition_name.h"
#include "statements/iceberg/ddl.h"
#include "tables/folder/partition_clause.h"
#include "tables/iceberg/operations.h"

namespace dipper::statements {
namespace {

bool is_listed_field(const iceberg::PartitionField& field) {
  return field.transform.kind < iceberg::Transform::Kind::Void;
}

/// A year, a month or an hour is compared as the text that the partition's name has.
bool is_shown_as_text(const iceberg::Transform& transform) {
  using enum iceberg::Transform::Kind;
  return transform.kind == Year || transform.kind == Month || transform.kind == Hour;
}

class PartitionLister {
 public:
  explicit PartitionLister(const iceberg::TableMetadata& table) : table_(table) {
    for (const iceberg::PartitionSpec& spec : table.specs) {
      for (const iceberg::PartitionField& field : spec.fields) {
        if (!is_listed_field(field) || key_of(field) < keys.size()) continue;
        const Type type = iceberg::hive_type({.type = field.transform.result_type(source_of(field))});
        keys.push_back({lower(field.name), is_shown_as_text(field.transform) ? Type(Kind::String) : type});
      }
    }
  }

  void add(const iceberg::PartitionSpec& spec, const iceberg::PartitionValues& partition) {
    std::vector<std::string> parts;
    std::vector<Value> values(keys.size());
    for (std::size_t index = 0; index < spec.fields.size(); ++index) {
      const iceberg::PartitionField& field = spec.fields[index];
      if (!is_listed_field(field)) continue;
      const iceberg::FieldType source = source_of(field);
      const Value& value = partition.at(index);
      const std::string text = field.transform.human_text(source, value);
      parts.push_back(lake::escape(field.name) + "=" + lake::escape(text));
      if (value.is_null()) continue;
      values[key_of(field)] = is_shown_as_text(field.transform)
                                  ? Value::of_text(text)
                                  : iceberg::hive_value(field.transform.result_type(source), value);
    }
    if (!parts.empty()) partitions.emplace(join(parts, "/"), std::move(values));
  }

  std::vector<Field> keys;
  std::set<std::pair<std::string, std::vector<Value>>> partitions;

 private:
  [[nodiscard]] std::size_t key_of(const iceberg::PartitionField& field) const {
    return std::ranges::find(keys, lower(field.name), &Field::name) - keys.begin();
  }

  [[nodiscard]] iceberg::FieldType source_of(const iceberg::PartitionField& field) const {
    const iceberg::NestedField* source = table_.find_field(field.source_id);
    return source != nullptr ? source->type : iceberg::FieldType();
  }

  const iceberg::TableMetadata& table_;
};

}  // namespace

PartitionListing iceberg_partitions(const ReadScope& scope, const catalog::Table& table,
                                    const hiveql::PartitionSpec& clause) {
  const iceberg::MetadataPtr metadata = tables::metadata_of(scope, table);
  PartitionLister lister(*metadata);
  const iceberg::SnapshotPtr snapshot = metadata->current_snapshot();
  if (snapshot && !lister.keys.empty()) {
    storage::Storage& storage = tables::operations_of(scope, table).storage();
    const std::set<std::int32_t> no_metrics;
    for (const iceberg::Manifest& manifest : iceberg::read_manifest_list(storage, *metadata, *snapshot)) {
      if (manifest.holds_deletes || !manifest.may_have_live_files()) continue;
      scope.context.cancellation.check();
      std::set<iceberg::PartitionValues> found;
      iceberg::read_manifest(storage, *metadata, manifest, {.metrics = &no_metrics},
                             [&](iceberg::ManifestEntry& entry) { found.insert(std::move(entry.file.partition)); });
      for (const iceberg::PartitionValues& each : found) lister.add(metadata->spec(manifest.spec_id), each);
    }
  }
  catalog::Table keyed{.name = table.name};
  for (const Field& key : lister.keys) keyed.partition_keys.push_back({key.name, hiveql::print(key.type)});
  PartitionListing listing{lister.keys, {lister.partitions.begin(), lister.partitions.end()}};
  for (const auto& fixed : tables::PartitionClause(scope, keyed, clause).fixed()) {
    std::erase_if(listing.partitions, [&](const auto& each) { return each.second[fixed.first] != fixed.second; });
  }
  return listing;
}

}  // namespace dipper::statements

#include "tables/iceberg/definition.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "hiveql/printer.h"
#include "iceberg/files.h"
#include "metastore/definitions.h"
#include "storage/path.h"
#include "tables/iceberg/catalog.h"
#include "tables/policy/detours.h"

namespace dipper::tables {
namespace {

constexpr auto kDefinitionKeys =
    std::to_array<std::string_view>({kIcebergCatalogProperty, "name", "iceberg.table_identifier"});

/// Hive and Iceberg's library keep these in a metastore.
constexpr auto kDerivedKeys = std::to_array<std::string_view>(
    {catalog::kMetadataLocation, kPreviousMetadataLocation, kFormatVersionProperty, "uuid", "table_type",
     "storage_handler", "EXTERNAL", "TRANSLATED_TO_EXTERNAL", "snapshot-count", "current-snapshot-id",
     "current-snapshot-timestamp-ms", "current-snapshot-summary", "current-schema", "default-partition-spec",
     "default-sort-order", "transient_lastDdlTime", "bucketing_version", "serialization.format"});

/// Each statistic, and the key of a snapshot's summary that gives it.
constexpr auto kStatisticsInSummary = std::to_array<std::pair<const char*, const char*>>(
    {{"numFiles", "total-data-files"}, {"numRows", "total-records"}, {"totalSize", "total-files-size"}});

Type listed_type(const iceberg::NestedField& field) try { return iceberg::hive_type(field); } catch (const Error&) {
  return Kind::Binary;
}

/// A location in a store that Dipper cannot reach stays as it is, and is refused when it is used.
std::string listed_location(const std::string& location) try {
  return storage::locate(iceberg::path_of(location));
} catch (const Error&) {
  return location;
}

void add_derived_properties(Properties& properties, const iceberg::TableMetadata& metadata) {
  properties["table_type"] = "ICEBERG";
  properties[kFormatVersionProperty] = std::to_string(metadata.format_version);
  properties["snapshot-count"] = std::to_string(metadata.snapshots.size());
  if (!metadata.uuid.empty()) properties["uuid"] = metadata.uuid;
  if (!metadata.metadata_location.empty()) properties[catalog::kMetadataLocation] = metadata.metadata_location;
  if (!metadata.earlier.empty()) properties[kPreviousMetadataLocation] = metadata.earlier.back().location;
  if (!metadata.spec().fields.empty()) properties["default-partition-spec"] = iceberg::print_spec(metadata.spec());
  const iceberg::SnapshotPtr snapshot = metadata.current_snapshot();
  if (!snapshot) return;
  properties["current-snapshot-id"] = std::to_string(snapshot->id);
  properties["current-snapshot-timestamp-ms"] = std::to_string(snapshot->timestamp_ms);
  for (const auto& [statistic, key] : kStatisticsInSummary) {
    if (const auto value = find_property(snapshot->summary, key)) properties[statistic] = *value;
  }
}

/// Another engine would refuse every commit to a table with such a value.
void check_property_value(const Properties& properties, const std::string& key) {
  const bool is_known = starts_with_any(key, {"commit.", "history.expire.", "write.", "read.", "gc."});
  if (is_known && key.ends_with("enabled")) boolean_property(properties, key, false);
  const bool is_number = key.ends_with("-ms") || key.ends_with("-bytes") || key.ends_with("-max") ||
                         key.ends_with("-retries") || key.ends_with("-to-keep") || key.ends_with("-to-merge");
  if (is_known && is_number) integer_property(properties, key, 0, 0, INT64_MAX);
  if (key == "write.delete.mode" || key == "write.update.mode" || key == "write.merge.mode") {
    choice_property(properties, key, {"copy-on-write", "merge-on-read"});
  }
  if (key == "write.format.default" && lower(properties.at(key)) != "parquet") {
    throw Error(
        ErrorCode::Unsupported,
        fmt::format("Dipper writes an Iceberg table's files as Parquet, not as {}", excerpt(properties.at(key))),
        Hint{"leave the format out, or make it Parquet"});
  }
}

}  // namespace

PropertyHome home_of_property(std::string_view key) {
  if (is_about_dropping(key) || std::ranges::count(kDefinitionKeys, key) > 0) return PropertyHome::Definition;
  return std::ranges::count(kDerivedKeys, key) > 0 || metastore::is_statistic(key) ? PropertyHome::Derived
                                                                                   : PropertyHome::Metadata;
}

/// The second name is Impala's.
bool is_location_based(const catalog::Table& table) {
  const std::string name = text_setting(table.properties, kIcebergCatalogProperty);
  return name == kLocationBased || name == "hadoop.tables";
}

bool is_about_dropping(std::string_view key) {
  return key == kPurgeProperty || key == "auto.purge" || key == "skip.trash";
}

bool is_path_property(std::string_view key) {
  return key == "write.data.path" || key == "write.metadata.path" || key == "write.object-storage.path" ||
         key == "write.folder-storage.path";
}

std::vector<std::string> folders_in_properties(const Properties& properties) {
  std::vector<std::string> folders;
  for (const auto& [key, value] : properties) {
    if (is_path_property(key)) folders.push_back(listed_location(value));
  }
  return folders;
}

std::vector<hiveql::ColumnDefinition> column_definitions(const iceberg::TableMetadata& metadata) {
  std::vector<hiveql::ColumnDefinition> columns;
  for (const iceberg::NestedField& field : metadata.schema().fields) {
    columns.push_back(
        {.name = lower(field.name), .type = listed_type(field), .comment = field.doc, .not_null = field.required});
  }
  return columns;
}

catalog::Table defined_by(catalog::Table table, const iceberg::TableMetadata& metadata) {
  table.columns.clear();
  for (const hiveql::ColumnDefinition& column : column_definitions(metadata)) {
    table.columns.push_back({column.name, hiveql::print(column.type), column.comment});
  }
  table.location = listed_location(metadata.location);
  table.external = true;
  std::erase_if(table.properties, [](const auto& entry) {
    return home_of_property(entry.first) == PropertyHome::Derived && entry.first != "TRANSLATED_TO_EXTERNAL";
  });
  for (const auto& [key, value] : metadata.properties) {
    if (home_of_property(key) == PropertyHome::Metadata) table.properties[key] = value;
  }
  if (const auto comment = table.properties.extract("comment")) table.comment = comment.mapped();
  add_derived_properties(table.properties, metadata);
  return table;
}

catalog::Table with_metadata(const CatalogScope& scope, catalog::Table table) {
  if (!has(table, Capability::Snapshots)) return table;
  const iceberg::MetadataPtr metadata = metadata_of(scope, table);
  return defined_by(std::move(table), *metadata);
}

catalog::Table definition_after(catalog::Table table, const iceberg::TableMetadata* base,
                                const iceberg::TableMetadata& next) {
  const std::string previous = text_setting(table.properties, catalog::kMetadataLocation);
  const std::vector<catalog::Column> columns = table.columns;
  if (base != nullptr) {
    std::erase_if(table.properties, [&](const auto& entry) {
      return base->properties.contains(entry.first) && home_of_property(entry.first) == PropertyHome::Metadata;
    });
    if (base->properties.contains("comment")) table.comment.clear();
  }
  table = defined_by(std::move(table), next);
  table.properties[kPreviousMetadataLocation] = previous;
  // Another engine may spell the columns differently, and a metastore may refuse a change of their types.
  if (base != nullptr && base->schema().fields == next.schema().fields) table.columns = columns;
  return table;
}

Properties checked_metadata_properties(const CatalogScope& scope, Properties properties) {
  for (const auto& [key, value] : properties) {
    if (is_about_dropping(key)) boolean_property(properties, key, false);
  }
  std::erase_if(properties, [](const auto& entry) { return home_of_property(entry.first) != PropertyHome::Metadata; });
  for (auto& [key, value] : properties) {
    execution::check_property(key, value);
    check_property_value(properties, key);
    if (!is_path_property(key)) continue;
    scope.access.require_naming(key);
    const std::string path = scope.stores.locate(value);
    refuse_detour(scope, path);
    value = iceberg::location_of(path);
  }
  return properties;
}

void check_format_version(const Properties& properties) {
  const std::string version = text_setting(properties, kFormatVersionProperty, "2");
  if (trim(version) == "2") return;
  throw Error(
      ErrorCode::Unsupported,
      fmt::format("Dipper writes version 2 of Iceberg's format, so format-version cannot be {}", excerpt(version)),
      Hint{"it reads versions 1 to 3"});
}

}  // namespace dipper::tables

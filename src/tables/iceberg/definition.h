#pragma once

#include <string_view>
#include <vector>

#include "tables/iceberg/operations.h"

/// What an Iceberg table's definition in a catalog holds, beside the table's own metadata.
namespace dipper::tables {

/// Where a property lives.
enum class PropertyHome : std::uint8_t {
  /// In the metadata, with a copy in the definition.
  Metadata,
  /// Only in the definition, as `external.table.purge` does.
  Definition,
  /// In the definition, which gets it from each commit, as `metadata_location` and `numRows` do.
  Derived,
};
PropertyHome home_of_property(std::string_view key);

inline constexpr const char* kFormatVersionProperty = "format-version";
inline constexpr const char* kPreviousMetadataLocation = "previous_metadata_location";
inline constexpr const char* kPurgeProperty = "external.table.purge";
/// Hive's value of `iceberg.catalog` for a table whose folder says which metadata file is current.
inline constexpr const char* kLocationBased = "location_based_table";

bool is_location_based(const catalog::Table& table);
/// Whether a property says what DROP TABLE does with the files.
bool is_about_dropping(std::string_view key);
/// Whether a property names a folder in which writers put the table's files.
bool is_path_property(std::string_view key);
/// The folders that such properties name, as paths.
std::vector<std::string> folders_in_properties(const Properties& properties);

/// The definition with the columns and properties of the statement's metadata. Any other kind is returned as it is.
catalog::Table with_metadata(const CatalogScope& scope, catalog::Table table);
/// The definition that a catalog should hold once `next` has replaced `base`. `base` is null if it cannot be read.
catalog::Table definition_after(catalog::Table table, const iceberg::TableMetadata* base,
                                const iceberg::TableMetadata& next);
/// The current schema's columns. One of a type that Dipper lacks is BINARY.
std::vector<hiveql::ColumnDefinition> column_definitions(const iceberg::TableMetadata& metadata);

/// Checks the properties that a statement gives for the metadata, and makes their paths full. Throws InvalidArgument,
/// Unsupported or Denied.
Properties checked_metadata_properties(const CatalogScope& scope, Properties properties);
/// Throws Unsupported unless the properties leave `format-version` out, or make it 2.
void check_format_version(const Properties& properties);

}  // namespace dipper::tables

#pragma once

#include <string>
#include <vector>

#include "hiveql/statement.h"
#include "iceberg/table_metadata.h"

/// Converts between PARTITIONED BY SPEC and Iceberg's partition specs.
namespace dipper::tables {

/// The fields of a new spec, without ids. A field that one of the `earlier` specs has keeps its name. Throws
/// UnknownName, WrongType or InvalidArgument.
std::vector<iceberg::PartitionField> spec_fields(const std::vector<hiveql::PartitionTransform>& transforms,
                                                 const iceberg::Schema& schema,
                                                 const std::vector<iceberg::PartitionSpec>& earlier);
/// The table's default spec, without the fields that have been removed from it.
std::vector<hiveql::PartitionTransform> spec_transforms(const iceberg::TableMetadata& metadata);

/// The names that lead to a field, in their own letter case. Empty if there is no such field.
std::vector<std::string> names_to_field(const std::vector<iceberg::NestedField>& fields, std::int32_t id);

}  // namespace dipper::tables

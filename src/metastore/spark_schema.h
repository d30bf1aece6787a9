#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

/// Spark keeps a table's columns as JSON in the table's parameters, and prefers that JSON to the metastore's list.
namespace dipper::metastore {

/// The columns and partition keys, with types as the metastore spells them. Empty if the JSON is missing or damaged.
std::optional<std::vector<catalog::Column>> spark_columns(const Properties& parameters);
/// Updates the JSON, if present, to these columns and keys. An unchanged column keeps its details.
void update_spark_columns(Properties& parameters, const std::vector<catalog::Column>& columns);

}  // namespace dipper::metastore

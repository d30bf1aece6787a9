#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

/// Spark keeps a table's columns as JSON among its parameters, and trusts that over the metastore's own list.
namespace dipper::metastore {

/// With the keys, and with types as the metastore spells them. Empty if the parameters have none, or it is damaged.
std::optional<std::vector<catalog::Column>> spark_columns(const Properties& parameters);
/// Makes the JSON, if there is one, say these columns and keys. What it says of an unchanged column stays.
void update_spark_columns(Properties& parameters, const std::vector<catalog::Column>& columns);

}  // namespace dipper::metastore

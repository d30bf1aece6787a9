#pragma once

#include <cstdint>
#include <vector>

#include "iceberg/table_update.h"

/// The parts of a table's metadata that refer to its schema, and that Dipper otherwise only passes on. The functions
/// throw BadRecord.
namespace dipper::iceberg {

/// The ids of the fields in the table's sort order.
std::vector<std::int32_t> sorted_by(const TableMetadata& table);

/// Adds the current schema's names to the table's name mapping, if it has one. A field keeps its earlier names, which
/// files without field ids still have. So does a dropped field, or a new column would show the old one's values.
void extend_name_mapping(TableUpdate& update);

}  // namespace dipper::iceberg

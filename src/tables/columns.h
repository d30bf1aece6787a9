#pragma once

#include <vector>

#include "catalog/catalog.h"
#include "common/types/type.h"
#include "hiveql/statement.h"

/// Columns as a statement declares them, as the catalog stores them, and as the engine takes them.
namespace dipper::tables {

std::vector<Field> fields_of(const std::vector<catalog::Column>& columns);
/// Throws AlreadyExists if two columns have the same name.
std::vector<catalog::Column> stored_columns(const std::vector<hiveql::ColumnDefinition>& columns);
std::vector<hiveql::ColumnDefinition> definitions_of(const std::vector<catalog::Column>& columns);
std::vector<hiveql::ColumnDefinition> definitions_of(const std::vector<Field>& fields, Position position);
/// A result's columns as a file can store them: each column gets a unique name and a type.
std::vector<Field> distinct_fields(std::vector<Field> columns);

}  // namespace dipper::tables

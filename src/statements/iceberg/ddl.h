#pragma once

#include <string>
#include <vector>

#include "statements/statements.h"

/// What the statements that define and describe tables do for an Iceberg table.
namespace dipper::statements {

/// `table` has what the statement and its kind's `define` give. No other statement sees the table before it has the
/// rows of AS SELECT.
void create_iceberg_table(const WriteScope& scope, const hiveql::CreateTable& create, catalog::Table table);
void alter_iceberg_table(const WriteScope& scope, const hiveql::AlterTable& alter, const catalog::Table& table);

/// A table's partitions, as SHOW PARTITIONS filters and sorts them.
struct PartitionListing {
  std::vector<Field> keys;
  /// Each partition's name, and its value for each key. Sorted by name.
  std::vector<std::pair<std::string, std::vector<Value>>> partitions;
};
/// The partitions that hold data files now. The keys are the fields of all the table's specs.
PartitionListing iceberg_partitions(const ReadScope& scope, const catalog::Table& table,
                                    const hiveql::PartitionSpec& clause);

}  // namespace dipper::statements

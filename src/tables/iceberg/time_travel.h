#pragma once

#include <cstdint>

#include "iceberg/table_metadata.h"
#include "tables/scopes.h"

namespace dipper::tables {

/// A snapshot, and the schema in which it is read.
struct TableVersion {
  /// Null for a table without snapshots.
  iceberg::SnapshotPtr snapshot;
  std::int32_t schema_id = 0;
};

/// The version that a FOR SYSTEM_TIME or FOR SYSTEM_VERSION clause names. As in Iceberg, a branch has the table's
/// current schema, and any other version has its snapshot's. Throws InvalidArgument or WrongType.
TableVersion version_as_of(const ReadScope& scope, const catalog::Table& table, const iceberg::TableMetadata& metadata,
                           const hiveql::AsOf& as_of);

}  // namespace dipper::tables

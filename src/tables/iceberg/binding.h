#pragma once

#include <optional>

#include "tables/scopes.h"

/// The Binder's part for the names that only an Iceberg table has. The functions apply the table's policy.
namespace dipper::tables {

/// The table that a name such as `db.t.snapshots` describes. Empty for any other name.
std::optional<catalog::Table> described_table(const CatalogScope& scope, const hiveql::TableName& name,
                                              bool is_for_definer);

/// One of the table's metadata tables, whose name `described_table` has taken.
engine::FileTable bind_metadata_table(const ReadScope& scope, const catalog::Table& table,
                                      const hiveql::TableName& name, engine::Definer* definer);
/// The table as of a time or a version.
engine::FileTable bind_version(const ReadScope& scope, const catalog::Table& table, const hiveql::AsOf& as_of,
                               engine::Definer* definer);

}  // namespace dipper::tables

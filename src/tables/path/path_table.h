#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tables/kind.h"

/// Files that a statement names by their path, with no definition in a catalog. Calls throw Error.
namespace dipper::tables {

/// What a path stands for in one statement.
struct PathTable {
  /// No catalog holds it.
  catalog::Table definition;
  /// Null for an Iceberg table, which its kind reads by the definition.
  std::shared_ptr<const lake::Table> rows;
};

/// Checks the right to name the path, finds its files and infers their columns, once for the statement. `definer` is
/// null for a path in the statement's own text.
const PathTable& table_at_path(const ReadScope& scope, const hiveql::TableName& name,
                               engine::Definer* definer = nullptr);

}  // namespace dipper::tables

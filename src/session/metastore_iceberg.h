#pragma once

#include <string>

#include "tables/kind.h"

/// What the metastore's port does with an Iceberg table whose metadata the client has written. The stored definition is
/// made from that metadata. The functions throw Error.
namespace dipper::session {

/// The definition to store for a table that a client creates. The caller has checked the right to its location.
catalog::Table checked_iceberg_table(const tables::CatalogScope& scope, catalog::Table wanted);

/// Moves the table to the metadata file that `wanted` names, unless another commit came first. `expected` is the file
/// that the client takes for the current one; if it is empty, `previous_metadata_location` says that.
void commit_for_client(const tables::CatalogScope& scope, const catalog::Table& stored, const catalog::Table& wanted,
                       std::string expected);

}  // namespace dipper::session

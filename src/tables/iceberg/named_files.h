#pragma once

#include <functional>
#include <string>

#include "iceberg/table_metadata.h"
#include "tables/scopes.h"

namespace dipper::tables {

/// A check of each path that the table's metadata names, which throws Denied. Whoever can write a manifest can name any
/// file, so a path outside the table's own folder needs the rights that LOCATION needs. Null outside a server.
std::function<void(const std::string& path)> named_file_check(const CatalogScope& scope, const catalog::Table& table,
                                                              const iceberg::TableMetadata& metadata);

}  // namespace dipper::tables

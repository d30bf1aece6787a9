#pragma once

#include <optional>
#include <string>

#include "tables/scopes.h"

namespace dipper::tables {

/// The metadata file to read, if the path is an Iceberg table's metadata file or folder. Throws Error.
std::optional<std::string> iceberg_metadata_at(const CatalogScope& scope, const std::string& path, bool is_folder);

}  // namespace dipper::tables

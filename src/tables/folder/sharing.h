#pragma once

#include <set>
#include <string>
#include <vector>

#include "tables/kind.h"

namespace dipper::tables {

/// Throws InvalidArgument if the files in one of the folders belong to a table outside `named`, or to two partitions.
/// Tables may be declared over one another's folders, but a write there would change tables that the statement does not
/// name. Call once the catalog shows the statement's changes.
void refuse_shared_folders(const CatalogScope& scope, const std::set<std::string>& folders,
                           const std::vector<catalog::Table>& named);

}  // namespace dipper::tables

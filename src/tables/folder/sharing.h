#pragma once

#include <set>
#include <string>
#include <vector>

#include "tables/kind.h"

namespace dipper::tables {

/// Throws InvalidArgument if the files in one of the folders are rows of a table other than those `named`, or of two
/// partitions. Tables may be declared over one another's folders, but a write there would change rows that it does not
/// name. Call it once the catalog shows the statement's changes.
void refuse_shared_folders(const CatalogScope& scope, const std::set<std::string>& folders,
                           const std::vector<catalog::Table>& named);

}  // namespace dipper::tables

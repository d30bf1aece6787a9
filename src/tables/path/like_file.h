#pragma once

#include "tables/scopes.h"

namespace dipper::tables {

/// Gives a new table the columns of the file after LIKE FILE, less its own partition keys. A table of files whose
/// statement names no format also gets the format of a file that has a schema. Throws Error.
void take_file_columns(const ReadScope& scope, const hiveql::CreateTable& create, catalog::Table& table);

}  // namespace dipper::tables

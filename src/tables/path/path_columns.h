#pragma once

#include "lake/layout.h"
#include "tables/path/path_files.h"

namespace dipper::tables {

/// Finds the format and the columns from a sample of the files. `table` must have its name, its keys and the settings.
/// A file that is damaged or of another format is an error, unless keys let a query leave that file out. Throws Error.
void infer_columns(const ReadScope& scope, const PathFiles& found, lake::Definition& table);

}  // namespace dipper::tables

#pragma once

#include <string>
#include <string_view>

#include "storage/storage.h"

/// Folders in which another format's log says which files count. As plain files, they would give rows that were
/// replaced or never committed, and the log would not know of a file that Dipper added.
namespace dipper::lake {

/// Throws Unsupported if this entry of the folder is such a log.
void refuse_foreign_log(const std::string& folder, std::string_view entry);
/// Throws Unsupported if a table's folder, or one that has it as a partition, holds such a log.
void refuse_foreign_folder(storage::Storage& storage, const std::string& location);

}  // namespace dipper::lake

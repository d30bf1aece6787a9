#pragma once

#include <string>
#include <string_view>

#include "common/error.h"

/// Refuses Hive's transactional tables, where the metastore says which files count, and files hold changes.
namespace dipper::lake {

/// `subject` is such as "PATH is a file".
Error transactional_table(std::string_view subject);
/// Throws Unsupported if `name`, a folder within `folder`, is a base or a delta.
void refuse_transactional_folder(const std::string& folder, std::string_view name);

}  // namespace dipper::lake

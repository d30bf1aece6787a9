#pragma once

#include <filesystem>
#include <optional>

#include "common/config/properties.h"

namespace dipper::execution {

/// Reads Hadoop's and Hive's site files, and expands their variables. The folder is `given`, or `HIVE_CONF_DIR`, or
/// `conf` in `HIVE_HOME`; `HADOOP_CONF_DIR` is read first. If `given` is a file, that file replaces `hive-site.xml`,
/// `hiveserver2-site.xml` and `ranger-hive-security.xml`. Throws Storage or InvalidArgument.
Properties read_site_files(const std::optional<std::filesystem::path>& given);

}  // namespace dipper::execution

#pragma once

#include <filesystem>
#include <optional>

#include "common/config/properties.h"

namespace dipper::execution {

/// The settings in `core-site.xml`, `hive-site.xml` and `hiveserver2-site.xml`, with their variables expanded. The
/// folder is `given`, or `HIVE_CONF_DIR`, or `conf` in `HIVE_HOME`. If `given` is a file, it stands for the last two.
/// Throws Storage or InvalidArgument.
Properties read_site_files(const std::optional<std::filesystem::path>& given);

}  // namespace dipper::execution

#pragma once

#include <filesystem>
#include <optional>

#include "common/config/properties.h"

namespace dipper::execution {

/// The settings from `read_site_files`, overridden by the Kafka and registry settings in `client`. Throws Error.
Properties starting_settings(const std::optional<std::filesystem::path>& site_files, Properties client,
                             const NoticeSink& notice);

}  // namespace dipper::execution

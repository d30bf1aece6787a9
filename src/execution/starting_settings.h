#pragma once

#include <filesystem>
#include <optional>

#include "common/config/properties.h"

namespace dipper::execution {

/// Hadoop's files, as `read_site_files` finds them, under a Kafka client's and its registry's own settings. Throws
/// Error.
Properties starting_settings(const std::optional<std::filesystem::path>& site_files, Properties client,
                             const NoticeSink& notice);

}  // namespace dipper::execution

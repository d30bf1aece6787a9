#pragma once

#include <filesystem>

#include "common/config/properties.h"

namespace dipper::session {

/// Takes a consistent copy of a home folder while other processes use the folder. The copy is a home folder too, and
/// appears whole or not at all. Throws InvalidArgument or Storage.
void back_up(const std::filesystem::path& home, const std::filesystem::path& copy, const NoticeSink& notice);

}  // namespace dipper::session

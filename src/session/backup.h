#pragma once

#include <filesystem>

#include "common/config/properties.h"

namespace dipper::session {

/// Copies a home folder as it is at one moment, while other processes use it. The copy is a home folder, and appears
/// whole or not at all. Throws InvalidArgument or Storage.
void back_up(const std::filesystem::path& home, const std::filesystem::path& copy, const NoticeSink& notice);

}  // namespace dipper::session

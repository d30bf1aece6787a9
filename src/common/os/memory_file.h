#pragma once

#include <string>

namespace dipper {

/// The path of an in-memory file that holds `bytes`, for a library that takes only paths. The path works only in this
/// process, and lasts until the process ends. Equal bytes share one file. Throws Storage. Thread-safe.
std::string memory_file(const std::string& bytes);

}  // namespace dipper

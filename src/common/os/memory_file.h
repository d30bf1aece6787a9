#pragma once

#include <string>

namespace dipper {

/// The path of a file that holds these bytes, for a library that takes only paths. The file is on no disk, only this
/// process can name it, and it lasts as long as that. Equal bytes get one file. Throws Storage. Thread-safe.
std::string memory_file(const std::string& bytes);

}  // namespace dipper

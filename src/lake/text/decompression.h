#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "lake/text/stream.h"

/// Compressed text files. As in Hadoop, the end of a file's name tells its compression.
namespace dipper::lake {

bool is_compressed(std::string_view path);

/// The text of a file. `name` tells the compression, and `is_compressed` must hold for it. Reading throws BadRecord if
/// the file is damaged or cut short.
std::unique_ptr<Stream> decompress(Window file, const std::string& path, std::string_view name);

}  // namespace dipper::lake
